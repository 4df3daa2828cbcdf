import java.nio.ByteBuffer;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.hadoop.fs.AvroFSInput;
import org.apache.hadoop.fs.FileContext;
import org.apache.hadoop.fs.Path;

/** Given a pack's path in HDFS and an offset, prints that record's name, a line end and its bytes. */
public class ReadBlock {
  public static void main(String[] words) throws Exception {
    var input = new AvroFSInput(FileContext.getFileContext(), new Path(words[0]));
    try (var reader = new DataFileReader<>(input, new GenericDatumReader<GenericRecord>())) {
      reader.seek(Long.parseLong(words[1]));
      GenericRecord record = reader.next();
      var bytes = (ByteBuffer) record.get("bytes");
      System.out.println(record.get("name"));
      System.out.write(bytes.array(), bytes.position(), bytes.remaining());
      System.out.flush();
    }
  }
}
