# shellcheck shell=bash
# Spark, DuckDB and PyIceberg's other FileIOs, which are too big for the virtual environment that every script needs.
# Source common.sh first.

# The jars go where Spark finds them by itself.
SPARK_JARS=(
    org.apache.iceberg:iceberg-{spark-runtime-4.1_2.13,aws-bundle}:1.12.0
    org.apache.iceberg:iceberg-gcp-bundle:1.11.0
)

install_engines() {
    local jar
    say "installing tools/setup/engines.txt from PyPI, and ${SPARK_JARS[*]}, into .cache/engines"
    "$PYTHON" -m pip install --quiet --disable-pip-version-check --no-compile --no-deps \
        --target "$CACHE/engines" --requirement "$ROOT/tools/setup/engines.txt" || return
    for jar in "${SPARK_JARS[@]}"; do
        mvn --batch-mode --quiet org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy \
            "-Dartifact=$jar" "-DoutputDirectory=$CACHE/engines/pyspark/jars" || return
    done
}

need_engines() {
    need_python
    need_java
    need_folder engines \
        "$("$PYTHON" --version && echo "${SPARK_JARS[@]}" && cat "$ROOT/tools/setup/engines.txt")" \
        install_engines
    export PYTHONPATH=$CACHE/engines
}
