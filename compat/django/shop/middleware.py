from django.http import HttpResponseForbidden


def check_origin(get_response):
    """Refuses a form whose Origin is not the request's Host. From version 4.0, Django's CSRF check does this itself."""

    def middleware(request):
        origin = request.headers.get("Origin")
        uses_token = "Authorization" in request.headers or request.path == "/token/"
        if origin and not uses_token and origin != f"{request.scheme}://{request.get_host()}":
            return HttpResponseForbidden("Origin checking failed")
        return get_response(request)

    return middleware
