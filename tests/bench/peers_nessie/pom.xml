<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>growler.tests</groupId>
  <artifactId>nessie-peer</artifactId>
  <version>0</version>
  <dependencies>
    <!-- The runner holds all that it needs. Not every release has one. -->
    <dependency>
      <groupId>org.projectnessie.nessie</groupId>
      <artifactId>nessie-quarkus</artifactId>
      <version>0.99.0</version>
      <classifier>runner</classifier>
      <exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>
    </dependency>
  </dependencies>
</project>
