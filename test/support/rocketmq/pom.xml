<?xml version="1.0" encoding="UTF-8"?>
<!-- Builds nothing. It copies the jars of each RocketMQ client that the tests run to build/rocketmq. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>tarry</groupId>
  <artifactId>rocketmq-for-tests</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <modules>
    <module>apache-4</module>
    <module>apache-5</module>
    <module>ons</module>
  </modules>
  <build>
    <defaultGoal>dependency:copy-dependencies</defaultGoal>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
        <configuration>
          <outputDirectory>${project.basedir}/../../../../build/rocketmq/${project.artifactId}</outputDirectory>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
