<!-- The makers' smallest distribution of Elasticsearch or OpenSearch. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>hymet</groupId>
  <artifactId>index</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.${PRODUCT}.distribution.integ-test-zip</groupId>
      <artifactId>$PRODUCT</artifactId>
      <version>$VERSION</version>
      <type>zip</type>
      <exclusions>
        <exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
