vcl 4.1;

# The built-in rules do the rest: they collapse requests, and serve stale for 10 s while refreshing.
backend origin {
  .host = "127.0.0.1";
  .port = "${origin_port}";
}

sub vcl_recv {
  if (req.http.Authorization && req.url ~ "^/credential/") {
    return (hash);
  }
}

sub vcl_hash {
  if (req.http.Authorization) {
    hash_data(req.http.Authorization);
  }
}

sub vcl_backend_response {
  if (bereq.url ~ "${gzip_urls}") {
    set beresp.do_gzip = true;
  }
  # Refreshing early, by hand: the last second of the lifetime is called grace.
  if (bereq.url ~ "^/hot/early/") {
    set beresp.ttl = beresp.ttl - 1s;
    set beresp.grace = 1s;
  }
}
