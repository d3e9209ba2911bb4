import java.util.Map;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.avro.Avro;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.avro.PlannedDataReader;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.rest.RESTCatalog;

/** Stock Iceberg, with its own Kerberos login: appends two rows to db.t, and prints every id. */
public class Engine {
  private static void append(Table table, long id) throws Exception {
    String path = table.locationProvider().newDataLocation(UUID.randomUUID() + ".avro");
    DataWriter<Record> writer =
        Avro.writeData(table.io().newOutputFile(path))
            .forTable(table)
            .createWriterFunc(org.apache.iceberg.data.avro.DataWriter::create)
            .build();
    try (writer) {
      writer.write(GenericRecord.create(table.schema()).copy("id", id));
    }
    table.newAppend().appendFile(writer.toDataFile()).commit();
  }

  public static void main(String[] arguments) throws Exception {
    Configuration site = new Configuration();
    site.addResource(new Path(arguments[1], "core-site.xml"));
    UserGroupInformation.setConfiguration(site);
    UserGroupInformation.loginUserFromKeytab("lake", arguments[1] + "/lake.keytab");
    RESTCatalog catalog = new RESTCatalog();
    catalog.setConf(site);
    catalog.initialize("growler", Map.of("uri", arguments[0]));
    TableIdentifier name = TableIdentifier.of("db", "t");
    append(catalog.loadTable(name), 1);
    append(catalog.loadTable(name), 2);

    Table table = catalog.loadTable(name);
    for (FileScanTask task : table.newScan().planFiles()) {
      Iterable<Record> rows =
          Avro.read(table.io().newInputFile(task.file()))
              .project(table.schema())
              .createResolvingReader(PlannedDataReader::create)
              .build();
      rows.forEach(row -> System.out.println(row.getField("id")));
    }
    System.exit(0);
  }
}
