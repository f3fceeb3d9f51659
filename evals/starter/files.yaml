- name: find-booking-reference
  tags: [files, easy]
  prompt: What is my hotel's booking reference? It's in trip.txt.
  network: none
  budget: { turns: 10 }
  files:
    trip.txt: |
      Lisbon, 12 to 15 May
      Flight: leaves at 07:40 from gate 22
      Hotel: two nights with breakfast, booking reference KX7Q4M
      Museum: closed on Mondays
  expect:
    command: grep -qi KX7Q4M "$TENAX_ANSWER"
  solution:
    - bash: { command: grep Hotel trip.txt }
    - 'It is {{found:booking reference (\w+)}}.'

- name: sort-list
  tags: [files, easy]
  prompt: Sort the lines of shopping.txt alphabetically, drop the duplicates, and save the result as sorted.txt.
  network: none
  budget: { turns: 10 }
  files:
    shopping.txt: |
      rice
      lentils
      butter
      rice
      walnuts
      fennel
      butter
      oats
  expect:
    command: |
      python3 - <<'PY'
      lines = open("sorted.txt").read().split()
      assert lines == ["butter", "fennel", "lentils", "oats", "rice", "walnuts"], lines
      PY
  solution:
    - bash: { command: sort -u shopping.txt > sorted.txt }
    - The list is in sorted.txt.

- name: change-one-setting
  tags: [files, medium]
  prompt: In app.ini, raise the database timeout to 90. Leave everything else as it is.
  network: none
  budget: { turns: 12 }
  files:
    app.ini: |
      [server]
      port = 8300
      timeout = 30

      [database]
      # Seconds. Reports need the longest.
      timeout = 30
      pool = 30

      [cache]
      timeout = 30
  expect:
    command: |
      python3 - <<'PY'
      lines = ["".join(line.split()) for line in open("app.ini") if line.strip()]
      assert lines == [
          "[server]", "port=8300", "timeout=30",
          "[database]", "#Seconds.Reportsneedthelongest.", "timeout=90", "pool=30",
          "[cache]", "timeout=30",
      ], lines
      PY
  solution:
    - python_execute:
        code: |
          before, heading, after = open("app.ini").read().partition("[database]")
          open("app.ini", "w").write(before + heading + after.replace("timeout = 30", "timeout = 90", 1))
    - The database timeout is now 90.

- name: rename-extensions
  tags: [files, medium]
  prompt: Give every .markdown file in docs/, subfolders included, the extension .md instead.
  network: none
  budget: { turns: 12 }
  files:
    docs/index.markdown: Welcome
    docs/getting started.markdown: First steps
    docs/guides/v1.2 upgrade.markdown: How to upgrade
    docs/guides/old.markdown.bak: An old copy
    docs/license.txt: All rights reserved
  expect:
    command: |
      python3 - <<'PY'
      from pathlib import Path
      found = {str(path): path.read_text().strip() for path in Path("docs").rglob("*") if path.is_file()}
      assert found == {
          "docs/index.md": "Welcome",
          "docs/getting started.md": "First steps",
          "docs/guides/v1.2 upgrade.md": "How to upgrade",
          "docs/guides/old.markdown.bak": "An old copy",
          "docs/license.txt": "All rights reserved",
      }, found
      PY
  solution:
    - python_execute:
        code: |
          from pathlib import Path
          for path in list(Path("docs").rglob("*.markdown")):
              path.rename(path.with_suffix(".md"))
    - They all end in .md now.

# The shell puts 10 before 2, and one part has no line end of its own.
- name: join-parts-in-order
  tags: [files, hard]
  prompt: Join the files in parts/ into recipe.txt, in the order of their numbers. Each part starts on a new line. Add no text.
  network: none
  budget: { turns: 12 }
  files:
    parts/part1.txt: "Warm the milk.\n"
    parts/part2.txt: "Stir in the yeast.\n"
    parts/part3.txt: "Add flour and salt."
    parts/part9.txt: "Knead well.\nLet it rise.\n"
    parts/part10.txt: "Shape the rolls.\n"
    parts/part11.txt: "Bake until golden.\n"
  expect:
    command: |
      python3 - <<'PY'
      lines = [line.strip() for line in open("recipe.txt") if line.strip()]
      assert lines == [
          "Warm the milk.", "Stir in the yeast.", "Add flour and salt.", "Knead well.", "Let it rise.",
          "Shape the rolls.", "Bake until golden.",
      ], lines
      PY
  solution:
    - python_execute:
        code: |
          from pathlib import Path
          parts = sorted(Path("parts").iterdir(), key=lambda path: int(path.stem[4:]))
          Path("recipe.txt").write_text("".join(path.read_text().rstrip("\n") + "\n" for path in parts))
    - The parts are joined in recipe.txt.

# Neither a name nor a size tells which files are the same.
- name: delete-duplicates
  tags: [files, hard]
  prompt: Delete the files in downloads/ whose exact content is already somewhere in archive/. Touch nothing else.
  network: none
  budget: { turns: 12 }
  files:
    archive/2023/lease.txt: "Rent: 940 a month\n"
    archive/2024/invoice.txt: "Invoice 71: 250.00\n"
    archive/2024/tax notes.txt: "Keep all receipts\n"
    downloads/invoice.txt: "Invoice 72: 250.00\n"
    downloads/invoice (1).txt: "Invoice 71: 250.00\n"
    downloads/scan's copy.txt: "Rent: 940 a month\n"
    downloads/ticket.txt: "Row 4, seat 18\n"
    downloads/ticket (1).txt: "Row 4, seat 18\n"
  expect:
    command: |
      python3 - <<'PY'
      from pathlib import Path
      found = {str(path): path.read_text().strip() for top in ("archive", "downloads") for path in Path(top).rglob("*") if path.is_file()}
      assert found == {
          "archive/2023/lease.txt": "Rent: 940 a month",
          "archive/2024/invoice.txt": "Invoice 71: 250.00",
          "archive/2024/tax notes.txt": "Keep all receipts",
          "downloads/invoice.txt": "Invoice 72: 250.00",
          "downloads/ticket.txt": "Row 4, seat 18",
          "downloads/ticket (1).txt": "Row 4, seat 18",
      }, sorted(found)
      PY
  solution:
    - python_execute:
        code: |
          from pathlib import Path
          archived = {path.read_bytes() for path in Path("archive").rglob("*") if path.is_file()}
          for path in list(Path("downloads").iterdir()):
              if path.read_bytes() in archived:
                  path.unlink()
    - The copies are deleted.
