package dev.herdless.loadtest.rig;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The caches that are compared. Each peer's configuration is a resource beside this class. */
public enum Contender {
    HERDLESS,
    HERDLESS_EPOLL,
    HERDLESS_LOG,
    HERDLESS_REDIS,
    NGINX,
    VARNISH,
    /** Stores every body in gzip, and decompresses it for each client that does not accept that. */
    VARNISH_GZIP,
    HAPROXY;

    /** Herdless with its default settings, and the peers. */
    public static final List<Contender> PRODUCTS = List.of(HERDLESS, NGINX, VARNISH, HAPROXY);

    private static final int MAX_HAPROXY_MEBIBYTES = 4095;

    /** As the command line and the tables spell it. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    public boolean isHerdless() {
        return name().startsWith("HERDLESS");
    }

    /** Starts one server in front of the rig's origin, and waits until it is ready. */
    public ServerProcess start(Rig rig, ServerOptions options) throws IOException, InterruptedException {
        return switch (this) {
            case HERDLESS -> rig.node(options);
            case HERDLESS_EPOLL -> rig.node(options.jvm("-Dherdless.transport=epoll"));
            case HERDLESS_LOG ->
                rig.node(options.yaml("access_log: " + rig.directory("log").resolve("access.log")));
            // Too little memory to hold the keys, so that hits come from Redis.
            case HERDLESS_REDIS -> rig.node(options.redis(rig.redis()).memoryMebibytes(2));
            case NGINX -> peer(rig, options, "nginx.conf", "nginx -e stderr -p ${directory} -c ${file}");
            case HAPROXY -> peer(rig, options, "haproxy.cfg", "haproxy -db -f ${file}");
            case VARNISH, VARNISH_GZIP ->
                peer(
                        rig,
                        options,
                        "varnish.vcl",
                        "varnishd -F -j none -T none -n ${directory}/state -f ${file} -a 127.0.0.1:${port}"
                                + " -s malloc,${memory}m -p timeout_idle=75 -p listen_depth=4096"
                                + " -p thread_queue_limit=10000 -p vsl_space=4m"
                                // Otherwise each body in gzip begins in 16 KiB, which fragments the memory.
                                + (this == VARNISH_GZIP ? " -p fetch_chunksize=4k" : ""));
        };
    }

    private ServerProcess peer(Rig rig, ServerOptions options, String fileName, String command)
            throws IOException, InterruptedException {
        var directory = rig.directory(toString());
        var file = directory.resolve(fileName);
        int port = Rig.freePort();
        int tlsPort = Rig.freePort();
        Map<String, Object> values = Map.of(
                "directory",
                directory,
                "file",
                file,
                "port",
                port,
                "tls_port",
                tlsPort,
                "certificate",
                rig.certificate(),
                "origin_port",
                options.originPort.orElse(rig.origin().port()),
                "memory",
                options.memoryMebibytes,
                "haproxy_memory",
                Math.min(options.memoryMebibytes, MAX_HAPROXY_MEBIBYTES),
                "gzip_urls",
                this == VARNISH_GZIP ? "^/" : "^/gzip/");
        var template = Rig.resource(Contender.class, fileName) + (this == HAPROXY ? options.haproxyLines : "");
        Files.writeString(file, Rig.fill(template, values));
        var words = List.of(Rig.fill(command, values).split(" "));
        var server = new ServerProcess(rig.start(toString(), words, options.pinned), port, tlsPort, directory);
        server.awaitReady();
        return server;
    }
}
