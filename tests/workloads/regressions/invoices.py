"""A program for tests to edit: each marked line has a slower form."""

import json


def tax(amount):
    total = 0
    for step in range(2000):
        total += amount * step % 7
    return total


def price(amount):
    return sum(step * amount for step in range(4000))


def render(amount):
    return json.dumps({"amount": amount})  # render


def bill(amount):
    total = price(amount)
    for _ in range(1):  # bill
        total += tax(amount)
    return render(total)


def main():
    for amount in range(1500):
        bill(amount)


main()
