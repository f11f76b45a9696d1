package dev.herdless.trace.otlp;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import io.opentelemetry.proto.collector.trace.v1.ExportTraceServiceResponse;

/** A target for {@code scripts/fuzz}: a collector's response is read as the library for Protocol Buffers reads it. */
public final class ExportResponseFuzz {
    private ExportResponseFuzz() {}

    public static void fuzzerTestOneInput(byte[] data) {
        assertThat(ExportResponse.rejectedSpans(data)).isNotNegative();
        ExportTraceServiceResponse response;
        try {
            response = ExportTraceServiceResponse.parseFrom(data);
        } catch (InvalidProtocolBufferException unreadable) {
            return;
        }
        if (hasNoGroup(response) && hasNoGroup(response.getPartialSuccess())) {
            // Written again, since the library also accepts tags and lengths with excess bits.
            assertThat(ExportResponse.rejectedSpans(response.toByteArray()))
                    .isEqualTo(Math.max(0, response.getPartialSuccess().getRejectedSpans()));
        }
    }

    /** OTLP is defined in proto3, which has no groups. */
    private static boolean hasNoGroup(Message message) {
        return message.getUnknownFields().asMap().values().stream()
                .allMatch(field -> field.getGroupList().isEmpty());
    }
}
