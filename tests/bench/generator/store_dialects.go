package main

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const gcsWriteInterval = time.Second

var s3ErrorCodes = map[int]string{
	404: "NoSuchKey", 410: "NoLongerKept", 412: "PreconditionFailed", 416: "InvalidRange",
}

func versionOf(text string) int64 {
	version, err := strconv.ParseInt(strings.Trim(text, `"`), 10, 64)
	if err != nil {
		return anyVersion
	}
	return version
}

// Undoes the `aws-chunked` encoding, with which the Java SDK signs a body as it sends it.
func joinChunks(encoded []byte) (body []byte) {
	for {
		line, rest, _ := bytes.Cut(encoded, []byte("\r\n"))
		digits, _, _ := strings.Cut(string(line), ";")
		size := must(strconv.ParseInt(digits, 16, 64))
		if size == 0 {
			return body
		}
		body, encoded = append(body, rest[:size]...), rest[size+2:]
	}
}

func assumeRole() answer {
	return answer{code: 200, body: fmt.Appendf(nil, `<AssumeRoleResponse><AssumeRoleResult><Credentials>
<AccessKeyId>session</AccessKeyId><SecretAccessKey>%040d</SecretAccessKey>
<SessionToken>%0800d</SessionToken><Expiration>%s</Expiration>
</Credentials></AssumeRoleResult></AssumeRoleResponse>`, 1, 2, time.Now().Add(time.Hour).UTC().Format(time.RFC3339))}
}

func (s *Store) serveS3(request *http.Request, body []byte, header http.Header) answer {
	name := request.URL.Path[1:]
	if name == "" {
		s.count("STS", "", 0)
		return assumeRole()
	}
	if bucket, key, _ := strings.Cut(name, "/"); key == "" {
		prefix := request.FormValue("prefix")
		s.count("LIST", prefix, 0)
		page := struct {
			XMLName  xml.Name `xml:"ListBucketResult"`
			Contents []struct{ Key string }
		}{}
		for _, key := range s.objects.list(bucket, prefix) {
			page.Contents = append(page.Contents, struct{ Key string }{key})
		}
		return answer{code: 200, body: must(xml.Marshal(page))}
	}
	if strings.HasPrefix(request.Header.Get("X-Amz-Content-Sha256"), "STREAMING-") {
		body = joinChunks(body)
	}
	asked := operation{method: request.Method, name: name, body: body}
	if unless := request.Header.Get("If-None-Match"); asked.method != "PUT" {
		asked.version = versionOf(unless)
	} else if unless != "*" {
		asked.version = versionOf(request.Header.Get("If-Match"))
	}
	made := s.perform(asked, request, header)
	if made.code >= 400 {
		made.body = fmt.Appendf(nil, "<Error><Code>%s</Code></Error>", s3ErrorCodes[made.code])
	} else {
		header.Set("Etag", fmt.Sprintf(`"%d"`, made.version))
		// Or the Java SDK would take the ETag for an MD5.
		header.Set("X-Amz-Server-Side-Encryption", "aws:kms")
	}
	return made
}

// Unlike S3, it takes one write a second to an object.
func (s *Store) serveGcs(request *http.Request, body []byte, header http.Header) answer {
	_, place, _ := strings.Cut(request.URL.Path, "/storage/v1/b/")
	bucket, key, _ := strings.Cut(place, "/o")
	query := request.URL.Query()
	asked := operation{request.Method, bucket + key, body, versionOf(query.Get("ifGenerationNotMatch")), 0}
	if request.Method == "POST" {
		asked = operation{"PUT", bucket + "/" + query.Get("name"), body,
			versionOf(query.Get("ifGenerationMatch")), gcsWriteInterval}
	} else if key == "" {
		s.count("LIST", query.Get("prefix"), 0)
		items := []map[string]string{}
		for _, key := range s.objects.list(bucket, query.Get("prefix")) {
			items = append(items, map[string]string{"name": key})
		}
		return answer{code: 200, body: must(json.Marshal(map[string]any{"kind": "storage#objects", "items": items}))}
	}
	made := s.perform(asked, request, header)
	header.Set("X-Goog-Generation", strconv.FormatInt(made.version, 10))
	if made.code >= 400 {
		made.body = fmt.Appendf(nil, `{"error": {"code": %d, "message": %q}}`, made.code, http.StatusText(made.code))
	} else if asked.method == "PUT" {
		made.body = fmt.Appendf(nil, `{"generation": "%d"}`, made.version)
	}
	return made
}
