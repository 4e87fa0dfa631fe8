#!/bin/sh
# Lays out a Django admin site in ./shopsite, with 60 customers, 340 orders and the user admin / local-test-pw.
# Usage: shop_admin.sh PYTHON, where PYTHON is the absolute path of an interpreter that has Django.
set -eu
python=$1
"$python" -m django startproject shopsite
cd shopsite
"$python" manage.py startapp shop
echo 'INSTALLED_APPS += ["shop"]' >> shopsite/settings.py
cat > shop/models.py <<'PY'
from django.db import models as m
class Customer(m.Model):
    name = m.CharField(max_length=60)
    def __str__(self): return self.name
class Tag(m.Model):
    name = m.CharField(max_length=20)
    def __str__(self): return self.name
class Order(m.Model):
    ref = m.CharField(max_length=12, unique=True)
    customer = m.ForeignKey(Customer, m.CASCADE)
    status = m.CharField(max_length=9, choices=[(s, s.title()) for s in ("new", "paid", "shipped", "cancelled")])
    due = m.DateField()
    total = m.DecimalField(max_digits=8, decimal_places=2)
    tags = m.ManyToManyField(Tag, blank=True)
    def __str__(self): return self.ref
PY
cat > shop/admin.py <<'PY'
from django.contrib import admin
from .models import Customer, Order
admin.site.register(Customer, search_fields=["name"], ordering=["name"])
admin.site.register(Order, list_display=["ref", "customer", "status", "due", "total"], list_filter=["status"],
                    search_fields=["ref"], autocomplete_fields=["customer"], filter_horizontal=["tags"])
PY
"$python" manage.py makemigrations -v0 shop
"$python" manage.py migrate -v0
"$python" manage.py shell -v0 -c '
import datetime as d
from django.contrib.auth.models import User
from shop.models import *
User.objects.create_superuser("admin", "", "local-test-pw")
cs = [Customer.objects.create(name=f"{a} {b}") for a in "Ada Bo Cy Dee Eli Flo Gus Hal Ivy Zoë".split()
      for b in ("Kim", "Lund", "Moss", "Nair", "Ortiz", "Park, Jr.")]
for t in "fragile gift rush wholesale".split(): Tag.objects.create(name=t)
Order.objects.bulk_create(Order(ref=f"ORD-{i:04}", customer=cs[i*7%60], status=["new","paid","shipped","cancelled"][i%4],
    due=d.date(2027,1,1)+d.timedelta(i), total=f"{i*37%900+10}.{i%100:02}") for i in range(1, 341))'
