"""Puts the shop into the state from which every journey starts."""
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.http import HttpResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework.authtoken.models import Token

from .models import Product


@csrf_exempt
@transaction.atomic
def reset(request):
    User.objects.all().delete()
    Product.objects.all().delete()
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM sqlite_sequence")

    for name in ["alice", "bob"]:
        user = User.objects.create_user(name, password=f"{name}-password", is_staff=name == "alice")
        Token.objects.create(user=user, key=f"{name}-token")
    Product.objects.bulk_create(Product(name=f"Product {n}", description="Made to last. " * 10) for n in range(1, 26))
    return HttpResponse(status=204)
