FROM maven:3.9-eclipse-temurin-25 AS build
WORKDIR /src
COPY pom.xml ./
COPY proxy proxy
COPY loadtest loadtest
RUN --mount=type=cache,target=/root/.m2/repository \
    MAVEN_OPTS=--sun-misc-unsafe-memory-access=allow mvn -B -q -Dquick -Dmaven.test.skip package

FROM eclipse-temurin:25-jre
COPY --chmod=755 docker/herdless /usr/local/bin/herdless
COPY --chmod=644 config/jvm.options /opt/jvm.options
COPY --from=build /src/proxy/target/herdless.jar /opt/herdless.jar
# Java's AOT cache holds the classes that a short run loaded, so that a node starts sooner. A cache of an
# older jar would silently run the old code, so it is made here, from this jar and by this Java.
# It holds no profiles: they would give the JIT compiler 50% more work, without reaching full speed sooner.
RUN java @/opt/jvm.options -Xmx512m -XX:+UseG1GC -Xlog:aot=error:stderr -XX:AOTCacheOutput=/opt/herdless.aot \
      -XX:+UnlockDiagnosticVMOptions -XX:-AOTRecordTraining -jar /opt/herdless.jar rehearse \
    && chmod 644 /opt/herdless.aot \
    && useradd --uid 10001 --user-group --no-create-home --shell /usr/sbin/nologin herdless

USER 10001:10001
EXPOSE 8080 9180
HEALTHCHECK --interval=10s --timeout=5s --start-period=10s CMD ["herdless", "healthcheck"]
ENTRYPOINT ["herdless"]
CMD ["run"]
