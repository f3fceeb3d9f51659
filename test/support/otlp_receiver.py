"""Takes OTLP over HTTP on the loopback, decodes it with OpenTelemetry's own schema, and prints a line for each span."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


def value_of(value):
    kind = value.WhichOneof("value")
    return [value_of(each) for each in value.array_value.values] if kind == "array_value" else getattr(value, kind)


def table_of(attributes):
    return {each.key: value_of(each.value) for each in attributes}


class Receiver(BaseHTTPRequestHandler):
    def body(self):
        if "content-length" in self.headers:
            return self.rfile.read(int(self.headers["content-length"]))
        body = b""
        while True:
            size = int(self.rfile.readline(), 16)
            body += self.rfile.read(size + 2)[:size]
            if size == 0:
                return body

    def do_POST(self):
        for source in ExportTraceServiceRequest.FromString(self.body()).resource_spans:
            for span in (span for scope in source.scope_spans for span in scope.spans):
                seen = {
                    "name": span.name,
                    "kind": span.SpanKind.Name(span.kind),
                    "traceId": span.trace_id.hex(),
                    "id": span.span_id.hex(),
                    "parent": span.parent_span_id.hex(),
                    "start": span.start_time_unix_nano // 10**6,
                    "end": span.end_time_unix_nano // 10**6,
                    "isError": span.status.code == span.status.STATUS_CODE_ERROR,
                    "attributes": table_of(span.attributes),
                    "resource": table_of(source.resource.attributes),
                    "path": self.path,
                    "key": self.headers["x-api-key"],
                }
                print(json.dumps(seen), flush=True)
        self.send_response(200)
        self.send_header("content-length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


server = HTTPServer(("127.0.0.1", 0), Receiver)
print(server.server_port, flush=True)
server.serve_forever()
