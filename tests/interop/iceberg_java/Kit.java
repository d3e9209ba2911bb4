import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import java.util.List;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.rest.RESTCompatibilityKitCatalogTests;
import org.apache.iceberg.rest.RESTCompatibilityKitViewCatalogTests;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * Runs Iceberg's REST Compatibility Kit, but for the methods that the arguments name. Prints a line
 * for each test: its outcome, class and method.
 */
public class Kit implements TestExecutionListener {
  /** Turns on what the kit has no property for, because its own server would fail it. */
  public static class Tables extends RESTCompatibilityKitCatalogTests {
    @Override
    protected boolean supportsNamesWithSlashes() {
      return true;
    }

    @Override
    protected boolean supportsNestedNamespaces() {
      return true;
    }

    @Override
    protected boolean supportsVariant() {
      return true;
    }

    /** Without the kit's {@code @Disabled}. */
    @Test
    @Override
    public void createTableInUniqueLocation() {
      super.createTableInUniqueLocation();
    }

    /** The kit clears only the namespaces that its own selection of tests uses. */
    @AfterEach
    void dropEverything() {
      catalog().listNamespaces().forEach(this::drop);
    }

    private void drop(Namespace namespace) {
      catalog().listNamespaces(namespace).forEach(this::drop);
      catalog().listTables(namespace).forEach(table -> catalog().dropTable(table, false));
      catalog().dropNamespace(namespace);
    }
  }

  public static class Views extends RESTCompatibilityKitViewCatalogTests {}

  public static void main(String[] excluded) {
    PostDiscoveryFilter filter =
        test ->
            FilterResult.includedIf(
                !(test.getSource().orElse(null) instanceof MethodSource method
                    && List.of(excluded).contains(method.getMethodName())));
    LauncherFactory.create()
        .execute(
            LauncherDiscoveryRequestBuilder.request()
                .selectors(selectClass(Tables.class), selectClass(Views.class))
                .filters(filter)
                .build(),
            new Kit());
    System.exit(0); // The kit leaves clients open, and their threads running.
  }

  @Override
  public void executionSkipped(TestIdentifier test, String reason) {
    report("SKIPPED", test);
  }

  @Override
  public void executionFinished(TestIdentifier test, TestExecutionResult result) {
    switch (result.getStatus()) {
      case FAILED -> report("FAILED", test);
      case ABORTED -> report("SKIPPED", test);
      case SUCCESSFUL -> {
        if (test.isTest()) {
          report("PASSED", test);
        }
      }
    }
    result.getThrowable().ifPresent(Throwable::printStackTrace);
  }

  private static void report(String outcome, TestIdentifier test) {
    TestSource source = test.getSource().orElse(null);
    String name =
        source instanceof MethodSource method
            ? method.getJavaClass().getSimpleName() + " " + method.getMethodName()
            : "Suite " + test.getDisplayName();
    System.out.println(outcome + " " + name);
  }
}
