import { isObject } from "@tenax/core/json";
import { isBlank, labelOfKey, outputInWords } from "@tenax/core/output";
import type { Task } from "@tenax/core/task";
import { defineWords, useWords } from "../base/words";
import { Code } from "../parts/code";
import css from "./conversation.module.css";

/** The keys and values of the `flink` agent's output. Others are shown as they are. */
const terms = defineWords<Record<string, string>>(
  {},
  {
    ...{ fault: "故障", cause: "原因", operator: "算子", evidence: "证据", fix: "修复", not_ruled_out: "未能排除" },
    ...{ job_failure: "作业失败", backlog: "积压", stalled_stream: "断流", checkpoint_failure: "检查点失败" },
    ...{ bad_record: "脏数据", code_error: "代码错误", out_of_memory: "内存不足", infrastructure: "基础设施" },
    ...{ external_system: "外部系统", slow_operator: "算子过慢", hot_key: "热点键", upstream_silent: "上游无数据" },
    ...{ idle_input: "输入空闲", records_dropped: "记录被丢弃", blocked_sink: "输出阻塞", back_pressure: "反压" },
    ...{ state_too_large: "状态过大", storage: "存储", none: "无", unknown: "未知" },
  },
);
const KINDS = ["fault", "cause"];

/** A request's schema is a program's, which wants JSON. An agent's own output is read by a person. */
export function Output({ output, isOutputOfAgent, answer }: Pick<Task, "output" | "isOutputOfAgent" | "answer">) {
  const t = useWords(terms);
  if (output === undefined) return null;
  if (!isOutputOfAgent || !isObject(output))
    return <Code text={JSON.stringify(output, null, 2)} language="json" maxHeight={320} />;
  if (answer === outputInWords(output)) return null;
  const term = (name: string) => (Object.hasOwn(t, name) ? t[name] : labelOfKey(name));
  const textOf = (key: string, value: unknown) => {
    if (typeof value !== "string") return JSON.stringify(value);
    return KINDS.includes(key) && /^[a-z_]+$/.test(value) ? term(value) : value;
  };
  return (
    <dl className={css.output}>
      {Object.entries(output)
        .filter(([, value]) => !isBlank(value))
        .map(([key, value]) => (
          <div key={key}>
            <dt>{term(key)}</dt>
            <dd>
              {[value]
                .flat()
                .map((each) => textOf(key, each))
                .join("\n")}
            </dd>
          </div>
        ))}
    </dl>
  );
}
