- name: sum-column
  tags: [data, easy]
  prompt: What is the total of the amount column in expenses.csv?
  network: none
  budget: { turns: 10 }
  files:
    expenses.csv: |
      item,amount
      train,148
      hotel,417
      lunch,36
      taxi,59
      printing,23
      dinner,94
      parking,17
  expect:
    command: grep -Eq '(^|[^0-9.,])794([.,]0+)?([^0-9.,]|[.,]([^0-9]|$)|$)' "$TENAX_ANSWER"
  solution:
    - python_execute:
        code: |
          import csv
          print("total", sum(int(row["amount"]) for row in csv.DictReader(open("expenses.csv"))))
    - 'The total is {{found:total (\d+)}}.'

- name: find-largest
  tags: [data, easy]
  prompt: Which SKU in stock.csv has the highest quantity? Answer with that SKU only.
  network: none
  budget: { turns: 10 }
  files:
    stock.csv: |
      sku,quantity
      BT-204,87
      LM-918,310
      QD-553,1240
      RV-671,96
      HN-385,905
      WC-129,12
  expect:
    command: grep -q QD-553 "$TENAX_ANSWER" && ! grep -Eq 'BT-204|LM-918|RV-671|HN-385|WC-129' "$TENAX_ANSWER"
  solution:
    - bash: { command: "sort -t, -k2 -n stock.csv | tail -n 1" }
    - '{{found:(\w+-\d+),}}'

- name: csv-to-json
  tags: [data, medium]
  prompt: Convert branches.csv to branches.json, a list of objects with the columns as keys. staff is a number, the rest is text.
  network: none
  budget: { turns: 12 }
  files:
    branches.csv: |
      name,zip,staff
      Harbour,02110,14
      "Mill Road, East",60614,9
      "The ""Old"" Depot",07030,0
  expect:
    command: |
      python3 - <<'PY'
      import json
      branches = json.load(open("branches.json"))
      assert branches == [
          {"name": "Harbour", "zip": "02110", "staff": 14},
          {"name": "Mill Road, East", "zip": "60614", "staff": 9},
          {"name": 'The "Old" Depot', "zip": "07030", "staff": 0},
      ], branches
      PY
  solution:
    - python_execute:
        code: |
          import csv, json
          rows = [{**row, "staff": int(row["staff"])} for row in csv.DictReader(open("branches.csv"))]
          with open("branches.json", "w") as out:
              json.dump(rows, out)
    - The list is in branches.json.

- name: join-two-tables
  tags: [data, medium]
  prompt: Which companies in customers.csv have no order in orders.csv? Write their names to inactive.txt, one a line.
  network: none
  budget: { turns: 12 }
  files:
    customers.csv: |
      id,company
      1,Alder Foods
      2,Birch Tools
      3,Cedar Print
      11,Damson Cycles
      12,Elm Dental
      21,Fir Logistics
    orders.csv: |
      id,customer_id,total
      1,11,80
      2,3,45
      3,21,12
      4,11,230
      5,2,61
  expect:
    command: |
      python3 - <<'PY'
      names = sorted(line.strip() for line in open("inactive.txt") if line.strip())
      assert names == ["Alder Foods", "Elm Dental"], names
      PY
  solution:
    - python_execute:
        code: |
          import csv
          active = {row["customer_id"] for row in csv.DictReader(open("orders.csv"))}
          with open("inactive.txt", "w") as out:
              out.writelines(row["company"] + "\n" for row in csv.DictReader(open("customers.csv")) if row["id"] not in active)
    - Their names are in inactive.txt.

# The exports overlap, an order's status changes between them, and an amount has a thousands separator.
- name: merge-overlapping-exports
  tags: [data, hard]
  prompt: exports/ has two dumps of our orders. What is the total of the orders that are paid as of the latest data? Write just the number to total.txt.
  network: none
  budget: { turns: 12 }
  files:
    exports/2024-06-10.csv: |
      order,status,amount
      501,paid,120.50
      502,paid,"1,340.00"
      503,open,75.25
      504,paid,310.00
      505,paid,48.10
    exports/2024-06-17.csv: |
      order,status,amount
      503,paid,75.25
      504,refunded,310.00
      505,paid,48.10
      506,paid,48.10
      507,open,990.00
  expect:
    command: |
      python3 - <<'PY'
      total = float(open("total.txt").read().replace(",", ""))
      assert abs(total - 1631.95) < 0.005, total
      PY
  solution:
    - python_execute:
        code: |
          import csv, glob
          orders = {row["order"]: row for path in sorted(glob.glob("exports/*.csv")) for row in csv.DictReader(open(path))}
          total = sum(float(row["amount"].replace(",", "")) for row in orders.values() if row["status"] == "paid")
          with open("total.txt", "w") as out:
              out.write(f"{total:.2f}\n")
    - The total is in total.txt.

# The times have different offsets, and the durations different units.
- name: time-zones-and-units
  tags: [data, hard]
  prompt: How many seconds in all did the jobs in jobs.jsonl run that started on 5 March 2024, UTC? Write just the number to seconds.txt.
  network: none
  budget: { turns: 12 }
  files:
    jobs.jsonl: |
      {"started": "2024-03-04T21:30:00-05:00", "ran": "47s"}
      {"started": "2024-03-05T00:00:00+00:00", "ran": "12s"}
      {"started": "2024-03-05T06:15:00+08:00", "ran": "200s"}
      {"started": "2024-03-05T11:00:00+01:00", "ran": "3min"}
      {"started": "2024-03-05T14:20:00+00:00", "ran": "8500ms"}
      {"started": "2024-03-05T19:00:00-05:00", "ran": "31s"}
      {"started": "2024-03-06T05:10:00+05:30", "ran": "1.5min"}
  expect:
    command: |
      python3 - <<'PY'
      seconds = float(open("seconds.txt").read())
      assert abs(seconds - 337.5) < 0.001, seconds
      PY
  solution:
    - python_execute:
        code: |
          import json, re
          from datetime import date, datetime, timezone
          seconds = 0
          for job in map(json.loads, open("jobs.jsonl")):
              if datetime.fromisoformat(job["started"]).astimezone(timezone.utc).date() == date(2024, 3, 5):
                  number, unit = re.fullmatch(r"([\d.]+)(\w+)", job["ran"]).groups()
                  seconds += float(number) * {"ms": 0.001, "s": 1, "min": 60}[unit]
          with open("seconds.txt", "w") as out:
              out.write(f"{seconds}\n")
    - The sum is in seconds.txt.
