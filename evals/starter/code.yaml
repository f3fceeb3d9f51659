- name: write-function
  tags: [code, easy]
  prompt: Create temperature.py with a function to_celsius(fahrenheit) that returns the temperature in Celsius, unrounded.
  network: none
  budget: { turns: 10 }
  expect:
    command: |
      python3 - <<'PY'
      from temperature import to_celsius
      for fahrenheit, celsius in [(32, 0), (212, 100), (-40, -40), (100, 37.777778)]:
          assert abs(to_celsius(fahrenheit) - celsius) < 1e-5, (fahrenheit, to_celsius(fahrenheit))
      PY
  solution:
    - str_replace_editor:
        command: create
        path: temperature.py
        file_text: |
          def to_celsius(fahrenheit):
              return (fahrenheit - 32) * 5 / 9
    - The function is in temperature.py.

- name: fix-crash
  tags: [code, easy]
  prompt: stats.py crashes when I run it. Fix it.
  check: python3 stats.py
  network: none
  budget: { turns: 10 }
  files:
    stats.py: |
      def average(numbers):
          total = sum(numbers)
          return totl / len(numbers)


      print(average([4, 8, 15]))
  expect:
    command: |
      python3 - <<'PY'
      from stats import average
      assert average([1, 2]) == 1.5, average([1, 2])
      assert average([10, 20, 60, 2]) == 23, average([10, 20, 60, 2])
      PY
  solution:
    - str_replace_editor: { command: str_replace, path: stats.py, old_str: totl, new_str: total }
    - A variable's name was misspelt. It runs now.

# The visible test shows one of the two faults.
- name: fix-paging
  tags: [code, hard]
  prompt: Users say that our lists skip items. Make the functions in paging.py do what their docstrings say.
  check: python3 test_paging.py
  network: none
  budget: { turns: 12 }
  files:
    paging.py: |
      def page(items, number, size):
          """The items of one page. The first page has the number 1."""
          start = number * size
          return items[start:start + size]


      def page_count(total, size):
          """How many pages show `total` items. An empty list still has one page."""
          return total // size
    test_paging.py: |
      from paging import page, page_count

      assert page(list("abcdef"), 1, 2) == ["a", "b"]
      assert page_count(6, 2) == 3
  expect:
    command: |
      python3 - <<'PY'
      from paging import page, page_count
      pages = [page(list("abcdefg"), number, 3) for number in (1, 2, 3)]
      assert pages == [list("abc"), list("def"), ["g"]], pages
      counts = [page_count(total, 3) for total in (0, 1, 3, 6, 7)]
      assert counts == [1, 1, 1, 2, 3], counts
      PY
  solution:
    - str_replace_editor:
        { command: str_replace, path: paging.py, old_str: number * size, new_str: (number - 1) * size }
    - str_replace_editor:
        { command: str_replace, path: paging.py, old_str: total // size, new_str: "max(1, (total + size - 1) // size)" }
    - The first page and a last page that is not full are no longer skipped.

- name: rename-function
  tags: [code, medium]
  prompt: Rename the function calc to net_price everywhere in shop/. Keep no alias, and rename nothing else.
  network: none
  budget: { turns: 12 }
  files:
    shop/prices.py: |
      def calc(price, discount):
          return price - discount


      def calc_tax(price):
          return calc(price, 0) / 5
    shop/cart.py: |
      from shop.prices import calc, calc_tax


      def total(price, discount):
          return calc(price, discount) + calc_tax(price)
    shop/reports/daily.py: |
      from shop import prices


      def takings(sales):
          return sum(prices.calc(*sale) for sale in sales)
  expect:
    command: |
      python3 - <<'PY'
      from shop import cart, prices
      from shop.reports import daily
      assert not hasattr(prices, "calc") and not hasattr(cart, "calc"), "calc is still there"
      results = [prices.net_price(50, 8), prices.calc_tax(50), cart.total(50, 8), daily.takings([(9, 1), (5, 2)])]
      assert results == [42, 10, 52, 11], results
      PY
  solution:
    - python_execute:
        code: |
          import re
          from pathlib import Path
          for path in Path("shop").rglob("*.py"):
              path.write_text(re.sub(r"\bcalc\b", "net_price", path.read_text()))
    - It is now net_price in all three modules.

- name: fix-shell-quoting
  tags: [code, medium]
  prompt: backup.sh fails when a file or a folder has a space in its name. Fix it.
  network: none
  budget: { turns: 12 }
  files:
    backup.sh: |
      #!/bin/bash
      # Usage: backup.sh FROM TO. Copies each .txt file in FROM to TO, as NAME.txt.bak.
      mkdir -p $2
      for file in $(ls $1/*.txt); do
        cp $file $2/$(basename $file).bak
      done
  expect:
    command: |
      python3 - <<'PY'
      import os, subprocess, tempfile
      from pathlib import Path
      script = os.path.abspath("backup.sh")
      os.chdir(tempfile.mkdtemp())
      os.mkdir("my notes")
      for name in ("plain.txt", "to  do.txt", "photo.png"):
          Path("my notes", name).write_text(name)
      subprocess.run(["bash", script, "my notes", "old copies"], check=True)
      copies = {path.name: path.read_text() for path in Path("old copies").iterdir()}
      assert copies == {"plain.txt.bak": "plain.txt", "to  do.txt.bak": "to  do.txt"}, copies
      assert sorted(os.listdir()) == ["my notes", "old copies"], os.listdir()
      PY
  solution:
    - str_replace_editor:
        command: str_replace
        path: backup.sh
        old_str: |
          mkdir -p $2
          for file in $(ls $1/*.txt); do
            cp $file $2/$(basename $file).bak
        new_str: |
          mkdir -p "$2"
          for file in "$1"/*.txt; do
            cp "$file" "$2/$(basename "$file").bak"
    - Every path is quoted now.

- name: implement-from-docstring
  tags: [code, hard]
  prompt: Implement parse_duration in duration.py.
  network: none
  budget: { turns: 12 }
  files:
    duration.py: |
      def parse_duration(text):
          """Return the milliseconds in a text such as "1h30m" or "2s 500ms".

          A part is a whole number followed at once by its unit: h, m, s or ms, in either case.
          Spaces may stand between and around the parts. Units go from large to small, each at most once.
          Anything else, an empty text too, raises ValueError.
          """
          raise NotImplementedError
  expect:
    command: python3 hidden_test.py
    files:
      hidden_test.py: |
        from duration import parse_duration

        for text, ms in {"1h30m": 5400000, "2s 500ms": 2500, "5ms": 5, "1m5ms": 60005, " 90M ": 5400000, "0s": 0}.items():
            assert parse_duration(text) == ms, (text, parse_duration(text))
        for text in ["", "  ", "10", "h", "1.5h", "-1s", "1 h", "1 0s", "30m1h", "1s1s", "1d", "1h and 5m", "1h5"]:
            try:
                parse_duration(text)
            except ValueError:
                continue
            raise AssertionError(f"{text!r} was accepted")
  solution:
    - str_replace_editor:
        command: str_replace
        path: duration.py
        old_str: raise NotImplementedError
        new_str: |-
          import re

              units = {"h": 3600000, "m": 60000, "s": 1000, "ms": 1}
              match = re.fullmatch(" *" + "".join(f"(?:([0-9]+){unit} *)?" for unit in units), text.lower())
              if not match or not any(match.groups()):
                  raise ValueError(f"not a duration: {text!r}")
              return sum(int(number or 0) * ms for number, ms in zip(match.groups(), units.values()))
    - parse_duration is implemented.
