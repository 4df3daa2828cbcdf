import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * The published table design followed literally: a cell for each element, and no commit. It uses
 * every core. Given a gateway's host and port it goes through Thrift2, and else straight to HBase.
 *
 * <p>It obeys lines of `load TABLE CSV SPLIT...`, `scan TABLE CSV ELEMENT...`, `drop TABLE` and
 * `flush TABLE NAMESPACE`, and prints `done` after each.
 */
public class Literal {
  static final byte[] FAMILY = {'d'};
  static final int BATCH_ROWS = 1000;
  static Connection connection;
  static List<byte[]> splits;

  public static void main(String[] gateway) throws Exception {
    var settings = HBaseConfiguration.create();
    if (gateway.length == 2) {
      settings.set("hbase.client.connection.impl", "org.apache.hadoop.hbase.thrift2.client.ThriftConnection");
      settings.set("hbase.thrift.server.name", gateway[0]);
      settings.set("hbase.thrift.server.port", gateway[1]);
      settings.setInt("hbase.thrift.client.scanner.caching", BATCH_ROWS);
    }
    connection = ConnectionFactory.createConnection(settings);
    var commands = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = commands.readLine()) != null; System.out.println("done")) {
      var words = List.of(line.split("\t"));
      var table = TableName.valueOf(words.get(1));
      switch (words.get(0)) {
        case "load" -> load(table, Path.of(words.get(2)), words.subList(3, words.size()));
        case "scan" -> scan(table, Path.of(words.get(2)), words.subList(3, words.size()));
        case "flush" -> flush(words.get(2));
        default -> drop(table);
      }
    }
    System.exit(0);
  }

  /** Writes a namespace's rows from memory to HDFS, where their size can be read. */
  static void flush(String namespace) throws Exception {
    try (var admin = connection.getAdmin()) {
      for (TableName table : admin.listTableNamesByNamespace(namespace)) admin.flush(table);
    }
  }

  static void drop(TableName table) throws Exception {
    try (var admin = connection.getAdmin()) {
      if (!admin.tableExists(table)) return;
      admin.disableTable(table);
      admin.deleteTable(table);
    }
  }

  static void load(TableName name, Path csv, List<String> stations) throws Exception {
    splits = stations.stream().map(Bytes::toBytes).toList();
    var descriptor = TableDescriptorBuilder.newBuilder(name).setColumnFamily(ColumnFamilyDescriptorBuilder.of(FAMILY));
    try (var admin = connection.getAdmin()) {
      admin.createTable(descriptor.build(), splits.toArray(byte[][]::new));
    }
    List<String> lines = Files.readAllLines(csv);
    byte[][] header = Bytes.toByteArrays(lines.get(0).split(","));
    inParallel((lines.size() + BATCH_ROWS - 2) / BATCH_ROWS, batch -> {
      var puts = new ArrayList<Put>();
      int first = 1 + batch * BATCH_ROWS;
      for (String line : lines.subList(first, Math.min(first + BATCH_ROWS, lines.size()))) {
        String[] fields = line.split(",");
        var put = new Put(Bytes.toBytes(fields[0] + "_" + fields[1] + "_surface"));
        for (int column = 2; column < fields.length; ++column) {
          if (!fields[column].isEmpty()) put.addColumn(FAMILY, header[column], Bytes.toBytes(fields[column]));
        }
        puts.add(put);
      }
      try (var table = connection.getTable(name)) {
        table.put(puts);
      }
    });
  }

  static void scan(TableName name, Path csv, List<String> elements) throws Exception {
    byte[][] columns = Bytes.toByteArrays(elements.toArray(String[]::new));
    var parts = new StringBuilder[splits.size() + 1];
    inParallel(parts.length, region -> {
      var scan = new Scan().setCaching(BATCH_ROWS);
      if (region > 0) scan.withStartRow(splits.get(region - 1));
      if (region < splits.size()) scan.withStopRow(splits.get(region));
      var text = parts[region] = new StringBuilder();
      try (var table = connection.getTable(name); var rows = table.getScanner(scan)) {
        for (Result row : rows) {
          String[] key = Bytes.toString(row.getRow()).split("_");
          text.append(key[0]).append(',').append(key[1]);
          for (byte[] column : columns) {
            byte[] value = row.getValue(FAMILY, column);
            text.append(',').append(value == null ? "" : Bytes.toString(value));
          }
          text.append('\n');
        }
      }
    });
    Files.writeString(csv, "station,time," + String.join(",", elements) + "\n" + String.join("", parts));
  }

  interface Part {
    void run(int number) throws Exception;
  }

  static void inParallel(int count, Part part) {
    IntStream.range(0, count).parallel().forEach(number -> {
      try {
        part.run(number);
      } catch (Exception failure) {
        throw new IllegalStateException(failure);
      }
    });
  }
}
