package dev.herdless.loadtest.origin;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.herdless.loadtest.capacity.Documents;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import org.junit.jupiter.api.Test;

class CorpusTest {
    @Test
    void eachUrlHasItsOwnValidDocumentOfTheExactSize() throws IOException {
        var json = new ObjectMapper();
        var seen = new HashSet<Object>();
        for (var corpus : List.of(Corpus.JSON, Corpus.RESHAPED)) {
            for (int size : List.of(200, 3072, 30_720)) {
                for (int key = 0; key < 100; key++) {
                    var target = "/api/" + key % Corpus.ROUTES + "/" + key;
                    byte[] document = corpus.document(target, size);

                    assertThat(document).hasSize(size).isEqualTo(corpus.document(target, size));
                    assertThat(seen.add(json.readTree(document))).isTrue();
                }
            }
        }
    }

    @Test
    void typicalDocumentsGzipAboutThreeToOneAndRandomOnesNotAtAll() throws IOException {
        assertThat(Documents.TYPICAL.gzipRatio()).isBetween(2.8, 3.2);
        assertThat(new Documents(Corpus.RANDOM, 3072).gzipRatio()).isLessThan(1);
    }
}
