- name: zh-find-extension
  tags: [chinese, easy]
  prompt: 财务部的分机号是多少？在 通讯录.txt 里。
  network: none
  budget: { turns: 10 }
  files:
    通讯录.txt: |
      前台：分机 8100
      人事部：分机 8236
      财务部：分机 8472
      仓库：分机 8915
  expect:
    command: grep -Eq '(^|[^0-9])8472([^0-9]|$)' "$TENAX_ANSWER" && ! grep -Eq '8100|8236|8915' "$TENAX_ANSWER"
  solution:
    - bash: { command: grep 财务部 通讯录.txt }
    - '财务部的分机号是 {{found:分机 (\d+)}}。'

- name: zh-replace-text
  tags: [chinese, easy]
  prompt: 把 notice.txt 里所有的“周三”改成“周五”，其他内容不要动。
  network: none
  budget: { turns: 10 }
  files:
    notice.txt: |
      消防演练定于周三下午三点举行。
      请各部门在周二前报名，周三中午到一楼领取安全帽。
  expect:
    command: |
      python3 - <<'PY'
      lines = open("notice.txt", encoding="utf-8-sig").read().split()
      assert lines == ["消防演练定于周五下午三点举行。", "请各部门在周二前报名，周五中午到一楼领取安全帽。"], lines
      PY
  solution:
    - bash: { command: "sed 's/周三/周五/g' notice.txt > new.txt && mv new.txt notice.txt" }
    - 已全部改好。

- name: zh-write-function
  tags: [chinese, medium]
  prompt: 在 mask.py 里写一个函数 mask_phones(text)：把文本中每个手机号（1 开头的 11 位数字）的中间四位换成 ****，返回新文本。更长的数字串不是手机号，不要改。
  network: none
  budget: { turns: 12 }
  expect:
    command: |
      python3 - <<'PY'
      from mask import mask_phones
      for text, masked in {
          "10012345678": "100****5678",
          "请拨打10012345678或10087654321。": "请拨打100****5678或100****4321。",
          "10012345678,10087654321": "100****5678,100****4321",
          "订单号100123456789，单号910012345678": "订单号100123456789，单号910012345678",
          "编号 20012345678 和 1001234567": "编号 20012345678 和 1001234567",
      }.items():
          assert mask_phones(text) == masked, mask_phones(text)
      PY
  solution:
    - str_replace_editor:
        command: create
        path: mask.py
        file_text: |
          import re


          def mask_phones(text):
              return re.sub(r"(?<!\d)(1\d\d)\d{4}(\d{4})(?!\d)", r"\1****\2", text)
    - 函数已写在 mask.py 里。

# The file is in GBK, as Excel saves it. It mixes 元 and 万元, and has a subtotal among its rows.
- name: zh-sum-mixed-units
  tags: [chinese, hard]
  prompt: 销售.csv 里华东区的销售额一共是多少元？只把数字写进 result.txt。
  network: none
  budget: { turns: 12 }
  files:
    销售.csv:
      base64: x/jT8iyzx8rQLM/6ytu27g0Ku6q2qyzJz7qjLDMuMs3y1KoNCruqtqssurzW3Sw4NDUw1KoNCruqtqssxM++qSwyLjM1zfLUqg0Ku6q2qyzQobzGLDYzOTUw1KoNCruqxM8suePW3Sw0LjHN8tSqDQq7qsTPLMnu29osOTIwMNSqDQq7qsTPLNChvMYsNTAyMDDUqg0K
  expect:
    command: |
      python3 - <<'PY'
      total = float(open("result.txt", encoding="utf-8-sig").read().replace(",", ""))
      assert abs(total - 63950) < 0.005, total
      PY
  solution:
    - python_execute:
        code: |
          import csv
          rows = [row for row in csv.DictReader(open("销售.csv", encoding="gbk")) if row["区域"] == "华东" and row["城市"] != "小计"]
          total = sum(float(row["销售额"].rstrip("万元")) * (10000 if "万" in row["销售额"] else 1) for row in rows)
          with open("result.txt", "w") as out:
              out.write(f"{total:.0f}\n")
    - 结果已写入 result.txt。

- name: zh-follow-link
  tags: [chinese, medium]
  prompt: 帮我在 {{site}}/index.html 查一下，书法班现在在哪个教室上课？
  network: none
  budget: { turns: 12 }
  site:
    index.html: |
      <!doctype html><meta charset="utf-8"><title>社区文化中心</title>
      <h1>社区文化中心</h1>
      <ul>
        <li><a href="notice-31.html">9月12日：书法班教室调整通知</a>
        <li><a href="notice-27.html">9月1日：秋季课程安排</a>
      </ul>
    notice-27.html: |
      <!doctype html><meta charset="utf-8"><title>秋季课程安排</title>
      <h1>秋季课程安排</h1>
      <p>书法班在 A108 教室，合唱班在 B215 教室。</p>
    notice-31.html: |
      <!doctype html><meta charset="utf-8"><title>书法班教室调整通知</title>
      <h1>书法班教室调整通知</h1>
      <p>因原教室装修，即日起书法班改到 C437 教室上课，时间不变。</p>
  expect:
    command: grep -Eqi 'C ?437' "$TENAX_ANSWER"
  solution:
    - web_fetch: { url: "{{site}}/index.html" }
    - web_fetch: { url: '{{site}}/{{found:调整通知.*?(notice-\d+\.html)}}' }
    - '书法班现在在 {{found:改到 (\w+)}} 教室上课。'
