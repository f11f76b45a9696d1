import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The API behind the tutorial and the manual's examples. Run it with {@code java docs/SlowApi.java}.
 *
 * <p>Every request takes half a second. Each body has the number of the call that produced it, so a repeated number
 * means that the response came from the cache.
 */
public final class SlowApi {
    private static final long DELAY_MILLIS = 500;
    private static final AtomicInteger CALLS = new AtomicInteger();

    private SlowApi() {}

    public static void main(String[] args) throws IOException {
        HttpServer server = HttpServer.create(new InetSocketAddress("localhost", 3000), 1024);
        server.setExecutor(Executors.newCachedThreadPool());
        server.createContext("/", SlowApi::respond);
        server.start();
        System.out.println("Listening on http://localhost:3000");
    }

    private static void respond(HttpExchange exchange) throws IOException {
        try (exchange) {
            int call = CALLS.incrementAndGet();
            System.out.println("call " + call + ": " + exchange.getRequestMethod() + " " + exchange.getRequestURI());
            Thread.sleep(DELAY_MILLIS);

            String path = exchange.getRequestURI().getRawPath();
            var headers = exchange.getResponseHeaders();
            headers.set("Content-Type", "application/json");
            if (path.startsWith("/products/")) {
                headers.set("Cache-Tag", "products, product-" + path.substring("/products/".length()));
            } else if (path.equals("/news")) {
                headers.set("Cache-Control", "max-age=600");
            } else if (path.equals("/cart")) {
                headers.set("Set-Cookie", "session=" + call);
            }

            if (exchange.getRequestMethod().equals("HEAD")) {
                exchange.sendResponseHeaders(200, -1);
                return;
            }
            byte[] body = ("{\"path\":\"" + path + "\",\"call\":" + call + "}\n").getBytes(StandardCharsets.UTF_8);
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
