module growler.test/chaos

go 1.26.0

require (
	github.com/anishathalye/porcupine v1.3.1
	google.golang.org/protobuf v1.36.12
)
