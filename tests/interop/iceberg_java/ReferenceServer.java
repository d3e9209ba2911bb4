import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.net.InetSocketAddress;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.inmemory.InMemoryCatalog;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.server.Server;

/**
 * Iceberg's reference servlet and handlers over its in-memory catalog, or over its JDBC catalog if
 * an argument names a folder for that. The kit's launcher for them listens on every interface, hence
 * this one. Prints its URL, and serves until its input ends.
 */
public class ReferenceServer {
  /**
   * Fails at once on metadata that Iceberg can't read back. Left alone, the server would commit it,
   * spend 90 seconds trying to load it, and only then fail.
   */
  private static class CheckedCatalog extends InMemoryCatalog {
    @Override
    protected TableOperations newTableOps(TableIdentifier name) {
      TableOperations real = super.newTableOps(name);
      InvocationHandler checked =
          (proxy, method, arguments) -> {
            if (method.getName().equals("commit")) {
              readBack((TableMetadata) arguments[1]);
            }
            try {
              return method.invoke(real, arguments);
            } catch (InvocationTargetException e) {
              throw e.getCause();
            }
          };
      Class<?>[] types = {TableOperations.class};
      return (TableOperations) Proxy.newProxyInstance(types[0].getClassLoader(), types, checked);
    }
  }

  private static void readBack(TableMetadata metadata) {
    try {
      TableMetadataParser.fromJson(TableMetadataParser.toJson(metadata));
    } catch (RuntimeException e) {
      throw new IllegalStateException("Unreadable once committed: " + e.getMessage(), e);
    }
  }

  private static Catalog inMemory() {
    Catalog catalog = new CheckedCatalog();
    catalog.initialize("reference", Map.of());
    return catalog;
  }

  /** As the kit's launcher sets it up: SQLite, and Hadoop's local files. */
  private static Catalog inFolder(String folder) {
    return CatalogUtil.loadCatalog(
        JdbcCatalog.class.getName(),
        "reference",
        Map.of(
            "uri", "jdbc:sqlite:" + folder + "/catalog.db",
            "clients", "1",
            "jdbc.schema-version", "V1",
            "warehouse", "file:" + folder + "/warehouse"),
        new Configuration());
  }

  public static void main(String[] arguments) throws Exception {
    Catalog catalog = arguments.length == 0 ? inMemory() : inFolder(arguments[0]);
    ServletContextHandler context = new ServletContextHandler();
    context.addServlet(new RESTCatalogServlet(new RESTCatalogAdapter(catalog)), "/*");
    Server server = new Server(new InetSocketAddress("127.0.0.1", 0));
    server.setHandler(context);
    server.start();
    System.out.println("http://127.0.0.1:" + server.getURI().getPort() + "/");
    System.in.readAllBytes();
    System.exit(0);
  }
}
