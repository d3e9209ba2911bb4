// A client of Growler's gRPC API. See main.go.
package main
