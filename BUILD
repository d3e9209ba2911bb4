# Who may depend on what. A service's own packages are visible to itself and to the tests alone.
package_group(
    name = "catalog_code",
    packages = [
        "//services/catalog/...",
        "//tests/...",
    ],
)

package_group(
    name = "compactor_code",
    packages = [
        "//services/compactor/...",
        "//tests/...",
    ],
)

# Everything that loads or opens a secret is visible to this group only.
package_group(
    name = "vendor_code",
    packages = [
        "//services/vendor/...",
        "//tests/...",
    ],
)
