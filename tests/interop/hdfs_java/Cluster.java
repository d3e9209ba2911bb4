import java.io.File;
import java.io.FileOutputStream;
import java.io.OutputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * Hadoop's minicluster under Kerberos, in which only the user `lake` may enter /lake. Writes its
 * configuration to the folder, prints its URL, and serves until its input ends.
 */
public class Cluster {
  public static void main(String[] arguments) throws Exception {
    File folder = new File(arguments[0]);
    String keytab = new File(folder, "hdfs.keytab").getPath();
    Configuration site = new Configuration(false);
    site.set("hadoop.security.authentication", "kerberos");
    site.set("hadoop.security.token.service.use_ip", "false");
    for (String node : new String[] {"namenode", "datanode"}) {
      site.set("dfs." + node + ".kerberos.principal", "hdfs/localhost@GROWLER.TEST");
      site.set("dfs." + node + ".keytab.file", keytab);
    }
    site.set("dfs.web.authentication.kerberos.principal", "HTTP/localhost@GROWLER.TEST");
    site.set("dfs.web.authentication.kerberos.keytab", keytab);
    site.set("dfs.block.access.token.enable", "true");
    site.set("ignore.secure.ports.for.testing", "true");

    Configuration all = new Configuration();
    site.forEach(entry -> all.set(entry.getKey(), entry.getValue()));
    all.set("dfs.ls.limit", "20");
    all.set("hadoop.http.authentication.type", "kerberos");
    all.set("hadoop.http.authentication.kerberos.principal", "HTTP/localhost@GROWLER.TEST");
    all.set("hadoop.http.authentication.kerberos.keytab", keytab);
    all.set("hadoop.http.filter.initializers", "org.apache.hadoop.hdfs.web.AuthFilterInitializer");
    UserGroupInformation.setConfiguration(all);
    MiniDFSCluster cluster = new MiniDFSCluster.Builder(all, new File(folder, "data")).build();
    cluster.waitActive();
    Path lake = new Path("/lake");
    cluster.getFileSystem().mkdirs(lake, new FsPermission("700"));
    cluster.getFileSystem().setOwner(lake, "lake", "lake");

    String url = "hdfs://localhost:" + cluster.getNameNodePort();
    site.set("fs.defaultFS", url);
    int httpPort = cluster.getNameNode().getHttpAddress().getPort();
    site.set("dfs.namenode.http-address", "localhost:" + httpPort);
    try (OutputStream out = new FileOutputStream(new File(folder, "core-site.xml"))) {
      site.writeXml(out);
    }
    System.out.println(url);
    System.in.readAllBytes();
    System.exit(0);
  }
}
