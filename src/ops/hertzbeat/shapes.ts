// What HertzBeat answers. It leaves out what is empty, or sends null.
import { z } from "zod";

const text = z
  .union([z.string(), z.number(), z.boolean()])
  .nullish()
  .transform((value) => String(value ?? ""));
const texts = z
  .record(z.string(), text)
  .nullish()
  .transform((value) => value ?? {});
const listOf = <T>(item: z.ZodType<T>) =>
  z
    .array(item)
    .nullish()
    .transform((value) => value ?? []);
const number = z.number().nullish();

/** 2 is down, though the API's own notes call it disabled. */
const STATUSES = ["paused", "up", "down"] as const;

export const monitorShape = z
  .object({
    id: z.number(),
    name: text,
    app: text,
    host: text,
    instance: text,
    status: z.number(),
    intervals: number,
    labels: texts,
    description: text,
  })
  .transform(({ host, instance, status, ...rest }) => ({
    ...rest,
    address: instance || host,
    dialect: instance ? ("1.8" as const) : host ? ("1.7" as const) : undefined,
    status: STATUSES[status] ?? ("unknown" as const),
  }));
export type Monitor = z.output<typeof monitorShape>;
export type Dialect = NonNullable<Monitor["dialect"]>;

export const storedParams = z.object({ params: listOf(z.object({ field: text, paramValue: text })) });

export const typeNames = texts;

const node = { value: z.string(), label: text };
export const hierarchy = listOf(
  z.object({
    children: listOf(z.object({ ...node, children: listOf(z.object({ ...node, type: number, unit: text })) })),
  }),
);

export const formShape = listOf(
  z.object({
    field: z.string(),
    name: texts,
    type: text,
    required: z.boolean().nullish(),
    defaultValue: text,
    placeholder: text,
    range: text,
    limit: number,
    options: listOf(z.object({ label: text, value: text })),
    hide: z.boolean().nullish(),
    depend: z.record(z.string(), listOf(text)).nullish(),
  }),
);
export type FormField = z.output<typeof formShape>[number];

export const currentShape = z
  .object({
    time: number,
    fields: listOf(z.object({ name: text })),
    valueRows: listOf(z.object({ labels: texts, values: listOf(z.object({ origin: text }).nullable()) })),
  })
  .nullish();

export const historyShape = z
  .object({ values: z.record(z.string(), listOf(z.object({ time: z.number(), origin: text, mean: text }))).nullish() })
  .nullish();

export const alertShape = z.object({
  id: z.number(),
  labels: texts,
  annotations: texts,
  content: text,
  status: text,
  triggerTimes: number,
  startAt: number,
  activeAt: number,
  endAt: number,
});

/** Loose, because a change must send back all that it does not touch. */
export const ruleShape = z.looseObject({
  id: z.number(),
  name: text,
  type: text,
  expr: text,
  period: number,
  times: number,
  labels: texts,
  template: text,
  datasource: z.string().nullish(),
  enable: z.boolean().nullish(),
});
export type Rule = z.output<typeof ruleShape>;

export const SEVERITIES = ["emergency", "critical", "warning", "info"] as const;
