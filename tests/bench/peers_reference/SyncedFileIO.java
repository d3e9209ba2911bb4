import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.io.SeekableInputStream;

/**
 * Local files that are on disk once closed. Iceberg's own choice, HadoopFileIO, doesn't sync them,
 * and without Hadoop's native library it starts a chmod process for each.
 */
public class SyncedFileIO implements FileIO {
  private static final long serialVersionUID = 1;

  private static Path path(String location) {
    return Path.of(location.replaceFirst("^file:", ""));
  }

  @Override
  public InputFile newInputFile(String location) {
    return new Input(location, org.apache.iceberg.Files.localInput(path(location).toFile()));
  }

  @Override
  public OutputFile newOutputFile(String location) {
    return new Output(location);
  }

  @Override
  public void deleteFile(String location) {
    path(location).toFile().delete();
  }

  /** Keeps the location's scheme, since a commit compares it with what the database has. */
  private record Input(String location, InputFile file) implements InputFile {
    @Override
    public long getLength() {
      return file.getLength();
    }

    @Override
    public SeekableInputStream newStream() {
      return file.newStream();
    }

    @Override
    public boolean exists() {
      return file.exists();
    }
  }

  private record Output(String location) implements OutputFile {
    @Override
    public PositionOutputStream create() {
      return new Stream(path(location), StandardOpenOption.CREATE_NEW);
    }

    @Override
    public PositionOutputStream createOrOverwrite() {
      return new Stream(path(location), StandardOpenOption.CREATE);
    }

    @Override
    public InputFile toInputFile() {
      return new SyncedFileIO().newInputFile(location);
    }
  }

  private static class Stream extends PositionOutputStream {
    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    private final Path path;
    private final StandardOpenOption creation;
    private boolean closed;

    Stream(Path path, StandardOpenOption creation) {
      this.path = path;
      this.creation = creation;
    }

    @Override
    public long getPos() {
      return bytes.size();
    }

    @Override
    public void write(int value) {
      bytes.write(value);
    }

    @Override
    public void write(byte[] data, int offset, int length) {
      bytes.write(data, offset, length);
    }

    @Override
    public void close() throws IOException {
      if (closed) {
        return;
      }
      closed = true;
      Files.createDirectories(path.getParent());
      Files.write(path, bytes.toByteArray(), creation, StandardOpenOption.TRUNCATE_EXISTING);
      for (Path written : new Path[] {path, path.getParent()}) {
        try (FileChannel channel = FileChannel.open(written)) {
          channel.force(true);
        }
      }
    }
  }
}
