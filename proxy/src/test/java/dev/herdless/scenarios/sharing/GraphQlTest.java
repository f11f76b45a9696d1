package dev.herdless.scenarios.sharing;

import static dev.herdless.testing.OriginResponse.ok;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.http.Body;
import dev.herdless.http.Coding;
import dev.herdless.http.Transcoding;
import dev.herdless.store.MemoryStore;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.OriginResponse;
import dev.herdless.testing.ReceivedRequest;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import dev.herdless.testing.StageExtension;
import java.io.IOException;
import java.net.URLEncoder;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@ExtendWith(StageExtension.class)
class GraphQlTest {
    private static final ClientRequest QUERY = post("{'query': '{ me { name } }'}");

    @BeforeEach
    void start(Stage stage) {
        stage.defaults("ttl: 1m, cache_post: graphql").origin().on("/graphql", GraphQlTest::data);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {'query':'{a b}'}                                        | { 'query' : '{\\n a, # c\\n b }', 'variables': null }     | true
            {'query':'query{a}','variables':{'x':1,'y':2}}           | {'variables':{'y':2,'x':1},'query':'query { a }'}         | true
            {'query':'{a b}'}                                        | {'query':'{b a}'}                                         | false
            {'query':'{a b}'}                                        | {'query':'{ab}'}                                          | false
            {'query':'{a(s:\\'x y\\')}'}                             | {'query':'{a(s:\\'x  y\\')}'}                             | false
            {'query':'{a(s:\\'#x\\')}'}                              | {'query':'{a(s:\\'#y\\')}'}                               | false
            {'query':'{a @skip(if:true)}'}                           | {'query':'{a @skip(if:false)}'}                           | false
            {'query':'query($x:Int=1){a(x:$x)}'}                     | {'query':'query($x:Int=2){a(x:$x)}'}                      | false
            {'query':'{...F} fragment F on Q {a}'}                   | {'query':'{...F} fragment F on Q {b}'}                    | false
            {'query':'query @live {a}'}                              | {'query':'{a}'}                                           | false
            {'query':'{a}','variables':{'x':1}}                      | {'query':'{a}','variables':{'x':'1'}}                     | false
            {'query':'{a}','variables':{'x':null}}                   | {'query':'{a}','variables':{}}                            | false
            {'query':'{a}','variables':{'x':0.10000000000000000001}} | {'query':'{a}','variables':{'x':0.1}}                     | false
            {'query':'{a}','variables':{'by':{'x':1,'y':1}}}         | {'query':'{a}','variables':{'by':{'y':1,'x':1}}}          | false
            {'query':'{a}','variables':{'x':'why?'}}                 | {'query':'{a}','variables':{'x':'why\\ud800'}}            | false
            {'query':'{a}','extensions':{'v':1}}                     | {'query':'{a}','extensions':{'v':2}}                      | false
            {'query':'query A{a} query B{b}','operationName':'A'}    | {'query':'query A{a} query B{b}','operationName':'B'}     | false
            """)
    void whichQueriesShareAnEntry(String first, String second, boolean share, Stage stage) {
        assertThat(stage.fill(post(first)).get(0).cacheStatus()).endsWith("stored");

        assertThat(stage.send(post(second)).text()).isEqualTo(share ? "{\"data\":1}" : "{\"data\":2}");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            =variables=%7B%22x%22:1%7D           | variables=%7B%22x%22:1%7D
            variables=%7B%22x%22:%22a;b%22%7D    | variables=%7B%22x%22:%22a%3Bb%22%7D
            variables=%7B%22x%22:%22\u00e9%22%7D | variables=%7B%22x%22:%22%C3%A9%22%7D
            """)
    void aUrlThatServersReadDifferentlyDoesNotFillTheEntryOfAnother(String odd, String plain, Stage stage) {
        Response first = stage.send(ClientRequest.get("/graphql?query=%7Ba%7D&" + odd));
        Response second = stage.send(ClientRequest.get("/graphql?query=%7Ba%7D&" + plain));

        assertThat(second.text()).isEqualTo("{\"data\":2}");
        assertThat(second.cacheStatus()).endsWith("stored");
        assertThat(first.cacheStatus()).endsWith("not-a-query");
    }

    @OnOneNode
    void anythingButASingleQueryBypassesTheCache(Stage stage) {
        var gate = stage.origin().holding("/graphql", call -> ok().body(call.body()));
        List<ClientRequest> requests = List.of(
                post("{'query':'mutation {pay}'}"),
                post("{'query':'mutation {pay}'}"),
                post("{'query':'subscription {news}'}"),
                post("[{'query':'{a}'}]"),
                post("{'query':'query A{a} mutation B{pay}','operationName':'B'}"),
                post("{'query':'query A{a} mutation B{pay}'}"),
                post("{'query':'query A{a} mutation A{pay}','operationName':'A'}"),
                post("{'query':'{a}','query':'mutation {pay}'}"),
                post("{'query':'{a}'} {'query':'mutation {pay}'}"),
                post("{'query':'{a}','id':'pay'}"),
                post("{'extensions':{'persistedQuery':{'sha256Hash':'1'}}}"),
                post("{'query':'{a'}"),
                post("{'query':'{a(x:1e99999999999)}'}"),
                post("{'query':'{a(x:\\'\\\\u{199999F600}\\')}'}"),
                post("{'query':'" + "{a".repeat(20_000) + "}".repeat(20_000) + "'}"),
                post("[".repeat(100_000)),
                ClientRequest.post("/graphql", "{\"query\":\"{a}\"}", "Content-Type: text/plain"),
                ClientRequest.post(
                        "/graphql?query=mutation%7Bpay%7D", "{\"query\":\"{a}\"}", "Content-Type: application/json"),
                get("mutation {pay}"),
                ClientRequest.get("/graphql?query=%7Ba%7D&query=%7Bb%7D"),
                ClientRequest.get("/graphql?query=%zz"));
        var clients = stage.sendAtOnce(requests.size(), requests::get);

        gate.awaitArrivals(requests.size()).open();

        assertThat(clients.headers("Cache-Status")).containsOnly("herdless; fwd=bypass; detail=not-a-query");
        assertThat(clients.texts())
                .isEqualTo(requests.stream().map(ClientRequest::body).toList());
    }

    @OnEveryFleet
    void queriesCollapseByPostAndByGet(Stage stage) {
        var gate = stage.origin().holding("/graphql", GraphQlTest::data);
        var posts = stage.sendAtOnce(6, i -> post("{'query': '{ me" + " ".repeat(i) + "}'}"));
        var gets = stage.sendAtOnce(6, i -> get("{ me" + " ".repeat(i) + "}"));

        stage.openOnceWaiting(gate, 10);

        assertThat(Set.copyOf(posts.texts())).hasSize(1);
        assertThat(Set.copyOf(gets.texts())).hasSize(1);
        assertThat(stage.origin().calls()).hasSize(2);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {"data":{"errors":["a field of that name"]}} | stored
            {"data":1,"errors":[]}                       | stored
            {"data":1,"errors":[{"message":"no"}]}       | detail=graphql-errors
            {"errors":[{"message":"no"}],"data":1}       | detail=graphql-errors
            <html>                                       | detail=graphql-errors
            {"data":                                     | detail=graphql-errors
            """)
    void aResponseWithErrorsIsPassedOnAndNotStored(String body, String outcome, Stage stage) {
        stage.origin().on("/graphql", ok().body(body));

        Response response = stage.send(QUERY);

        assertThat(response.text()).isEqualTo(body);
        assertThat(response.cacheStatus()).isEqualTo("herdless; fwd=uri-miss; " + outcome);
    }

    @OnOneNode
    void errorsAreFoundInACompressedResponseAndNeverReplaceAGoodEntry(Stage stage) throws IOException {
        stage.fill(QUERY);
        Body errors = Transcoding.encode(Body.of("{\"errors\":[1]}".getBytes(UTF_8)), Coding.GZIP);
        stage.origin().on("/graphql", ok().header("Content-Encoding", "gzip").body(errors.toByteArray()));
        stage.clock().advanceSeconds(61);

        stage.fill(QUERY);

        assertThat(stage.origin().calls()).hasSize(2);
        assertThat(stage.send(QUERY).text()).isEqualTo("{\"data\":1}");
    }

    @OnOneNode
    void aMutationInvalidatesTheQueriesOfItsPathAndAQueryDoesNot(Stage stage) {
        stage.fill(QUERY);
        stage.fill(get("{a}"));

        stage.send(ClientRequest.post("/graphql", QUERY.body(), "Content-Type: application/json", "X-Api-Key: k"));
        assertThat(stage.stored(MemoryStore.Usage::entries)).isEqualTo(2);

        stage.send(post("{'query':'mutation {pay}'}"));
        assertThat(stage.stored(MemoryStore.Usage::entries)).isZero();
    }

    @OnOneNode
    void contentLanguageSeparatesTheEntriesOfOneQuery(Stage stage) {
        List<String> bodies = Stream.of("en", "ko", "en")
                .map(language -> stage.send(ClientRequest.post(
                                "/graphql",
                                QUERY.body(),
                                "Content-Type: application/json",
                                "Content-Language: " + language))
                        .text())
                .toList();

        assertThat(bodies).containsExactly("{\"data\":1}", "{\"data\":2}", "{\"data\":1}");
    }

    private static OriginResponse data(ReceivedRequest call) {
        return ok().body("{\"data\":" + call.number() + "}");
    }

    private static ClientRequest post(String jsonWithApostrophes) {
        return ClientRequest.post("/graphql", jsonWithApostrophes.replace('\'', '"'), "Content-Type: application/json");
    }

    private static ClientRequest get(String query) {
        return ClientRequest.get("/graphql?query=" + URLEncoder.encode(query, UTF_8));
    }

    @OnOneNode
    void aQueryStringCraftedForRegexBacktrackingIsHandledNormally(Stage stage) {
        stage.origin().on("/a", ok().body("plain"));

        assertThat(stage.get("/a?" + ";%".repeat(8000)).text()).isEqualTo("plain");
    }
}
