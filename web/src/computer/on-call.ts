// How the calls to Flink, HertzBeat and Prometheus are named.
import {
  Activity,
  BellPlus,
  BellRing,
  ChartLine,
  ClipboardList,
  Gauge,
  List,
  ListChecks,
  ListTree,
  type LucideIcon,
  MonitorCheck,
  MonitorUp,
  ScanSearch,
  ScrollText,
  Stethoscope,
} from "lucide-react";

interface Look {
  icon: LucideIcon;
  en: string;
  zh: string;
  /** The arguments that say what it is about. */
  about: string[];
}

const look = (icon: LucideIcon, en: string, zh: string, ...about: string[]): Look => ({ icon, en, zh, about });

export const ON_CALL_LOOKS = new Map(
  Object.entries({
    flink_diagnose: look(Stethoscope, "Diagnose Flink job", "诊断 Flink 作业", "job"),
    flink_inspect: look(ScanSearch, "Inspect Flink job", "检查 Flink 作业", "job", "part"),
    flink_logs: look(ScrollText, "Search Flink logs", "搜索 Flink 日志", "job", "text"),
    flink_jobs: look(List, "List Flink jobs", "列出 Flink 作业", "job"),
    hertzbeat_monitors: look(MonitorCheck, "List monitors", "列出监控", "search", "type", "status"),
    hertzbeat_current: look(Gauge, "Read current metrics", "读取实时指标", "monitor", "type", "metric"),
    hertzbeat_history: look(ChartLine, "Read metric history", "读取历史指标", "monitor", "metric", "period"),
    hertzbeat_alerts: look(BellRing, "List alerts", "列出告警", "search", "status"),
    hertzbeat_rules: look(ListChecks, "List alert rules", "列出告警规则", "search"),
    hertzbeat_metrics: look(ListTree, "List metrics", "列出指标", "monitor", "type"),
    hertzbeat_form: look(ClipboardList, "Read monitor form", "读取监控表单", "type"),
    hertzbeat_add_monitor: look(MonitorUp, "Add monitor", "新增监控", "name"),
    hertzbeat_set_threshold: look(BellPlus, "Set alert rule", "设置告警规则", "name"),
    prometheus_query: look(Activity, "Query Prometheus", "查询 Prometheus", "query"),
    prometheus_range: look(ChartLine, "Query Prometheus history", "查询 Prometheus 历史", "query"),
    prometheus_metrics: look(ListTree, "List Prometheus metrics", "列出 Prometheus 指标", "search"),
    prometheus_alerts: look(BellRing, "List Prometheus alerts", "列出 Prometheus 告警", "search"),
  }),
);
