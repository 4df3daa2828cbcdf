import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;

/** Prints the table, key and newest value of each row in a namespace, with HBase's own client. */
public class PrintRows {
  public static void main(String[] words) throws Exception {
    try (var connection = ConnectionFactory.createConnection(HBaseConfiguration.create())) {
      for (TableName table : connection.getAdmin().listTableNamesByNamespace(words[0])) {
        if (table.getQualifierAsString().equals("store")) continue;
        for (Result row : connection.getTable(table).getScanner(new Scan())) {
          System.out.print(table.getQualifierAsString() + "\t");
          System.out.write(row.getRow());
          System.out.print("\t");
          System.out.write(row.getValue(new byte[] {'d'}, new byte[] {'v'}));
          System.out.println();
        }
      }
    }
  }
}
