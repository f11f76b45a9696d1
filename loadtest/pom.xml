<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.herdless</groupId>
    <artifactId>herdless-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>herdless-loadtest</artifactId>

  <dependencies>
    <dependency>
      <groupId>dev.herdless</groupId>
      <artifactId>herdless-proxy</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>

  <build>
    <finalName>loadtest</finalName>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifestEntries>
              <Main-Class>dev.herdless.loadtest.LoadTestCommand</Main-Class>
              <!-- Netty and picocli come from the proxy's jar. -->
              <Class-Path>../../proxy/target/herdless.jar</Class-Path>
              <Enable-Native-Access>ALL-UNNAMED</Enable-Native-Access>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
