// The demo's jobs, for Flink 1.20 and 2.x. cases.js says what is wrong with each.
// Names here reach the agent in stack traces, so none of them tells the fault.
import java.io.IOException;
import java.time.Duration;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.*;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource.NumberSequenceSplit;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;

public class Pipelines {
  static final long ENDLESS = Long.MAX_VALUE;
  static final Duration BRIEF = Duration.ofSeconds(2);
  static final int ID = 0, KEY = 1, AMOUNT = 2, DAY = 3;

  /** Arguments: the REST port, the folder for checkpoints, and the names of the jobs to submit. */
  public static void main(String[] args) throws Exception {
    for (String job : List.of(args).subList(2, args.length)) {
      Configuration config = new Configuration();
      config.setString("pipeline.operator-chaining.enabled", "false");
      config.setString("restart-strategy.type", "none");
      config.setString("execution.checkpointing.dir", args[1]);
      config.setString("execution.checkpointing.interval", "10 s");
      config.setString("execution.checkpointing.tolerable-failed-checkpoints", "100000");
      var env = StreamExecutionEnvironment.createRemoteEnvironment("127.0.0.1", Integer.parseInt(args[0]), config);
      define(job, env, config);
      env.configure(config);
      env.executeAsync(job);
    }
    System.exit(0);
  }

  static void define(String job, StreamExecutionEnvironment env, Configuration config) {
    switch (job) {
      case "invoice-export":
        write("ledger", read(env, "invoices", 20, ENDLESS)
            .map(row -> with(row, AMOUNT, 80, "N/A")).name("join-customer")
            .map(row -> row + Double.parseDouble(field(row, AMOUNT)) * 1.2).name("add-tax"));
        break;
      case "loyalty-points":
        config.setString("restart-strategy.type", "fixed-delay");
        config.setString("restart-strategy.fixed-delay.attempts", "100000");
        config.setString("restart-strategy.fixed-delay.delay", "2 s");
        write("balances", read(env, "purchases", 20, ENDLESS)
            .map(row -> with(row, DAY, 160, "31/02/2026")).name("join-member")
            .map(row -> row + LocalDate.parse(field(row, DAY)).getDayOfWeek()).name("award-points")
            .map(String::trim).name("format-statement"));
        break;
      case "shipment-tracking":
        write("parcel-status", read(env, "depot-scans", 20, ENDLESS).map(String::trim).name("estimate-arrival"));
        break;
      case "clickstream-enrichment":
        write("warehouse", read(env, "page-views", 250, ENDLESS)
            .map(String::trim).name("tag-campaign")
            .map(work(10)).name("classify-page")
            .map(String::trim).name("mask-address"));
        break;
      case "seller-rankings":
        write("leaderboard", read(env, "sales", 250, ENDLESS)
            .map(String::trim).name("join-catalog")
            .keyBy(row -> field(row, ID).endsWith("0") ? field(row, KEY) : "marketplace", Types.STRING)
            .map(work(10)).name("score-seller").setParallelism(4));
        break;
      case "energy-usage":
        write("billing", total("sum-per-meter", BRIEF, read(env, "meter-readings", 50, 500).map(String::trim).name("calibrate")));
        break;
      case "ad-spend-report":
        write("dashboard", total("sum-per-advertiser", BRIEF,
            read(env, "web-clicks", 20, ENDLESS).union(read(env, "partner-clicks", 20, 0))));
        break;
      case "fraud-scoring":
        config.setString("execution.checkpointing.timeout", "5 s");
        write("case-queue", read(env, "card-payments", 150, ENDLESS)
            .map(String::trim).name("join-account")
            .map(work(100)).name("apply-rules"));
        break;
      case "visitor-sessions":
        config.setString("execution.checkpointing.storage", "jobmanager");
        write("profiles", read(env, "app-events", 20, ENDLESS)
            .map(String::trim).name("resolve-visitor")
            .keyBy(row -> field(row, KEY), Types.STRING)
            // It stops growing at 10 MB in all, so that the demo can be left running.
            .reduce((session, row) -> session.length() < 200_000 ? session + row.repeat(60) : session).name("build-session"));
        break;
      case "inventory-sync":
        write("storefront", read(env, "stock-changes", 20, ENDLESS)
            .keyBy(row -> field(row, KEY), Types.STRING)
            .reduce((earlier, row) -> row).name("latest-per-item"));
        break;
      case "order-totals":
        write("finance", total("sum-per-shop", BRIEF, read(env, "orders", 50, ENDLESS).map(String::trim).name("convert-currency")));
        break;
      case "daily-refunds":
        write("accounts", total("daily-sum", Duration.ofDays(1), read(env, "refunds", 20, ENDLESS)));
        break;
      default:
        throw new IllegalArgumentException("There is no job " + job);
    }
  }

  static DataStream<String> read(StreamExecutionEnvironment env, String name, int perSecond, long rows) {
    return env.fromSource(new Topic(perSecond, rows), WatermarkStrategy.forMonotonousTimestamps(), name, Types.STRING);
  }

  static DataStream<String> total(String name, Duration window, DataStream<String> rows) {
    return rows.keyBy(row -> field(row, KEY), Types.STRING)
        .window(TumblingEventTimeWindows.of(window))
        .reduce((earlier, row) -> row).name(name);
  }

  static void write(String name, DataStream<String> rows) {
    rows.sinkTo(new DiscardingSink<>()).name(name);
  }

  /** Flink counts a sleep as busy time, and it spares the CPU. */
  static MapFunction<String, String> work(int millis) {
    return row -> {
      Thread.sleep(millis);
      return row;
    };
  }

  static String field(String row, int index) {
    return row.split(",")[index];
  }

  /** Puts a value in one field of the row with this id. */
  static String with(String row, int index, long id, String value) {
    String[] fields = row.split(",");
    if (Long.parseLong(fields[ID]) == id) fields[index] = value;
    return String.join(",", fields);
  }

  /** Stands in for a broker: rows arrive at a steady rate, read or not, and those that wait are `pendingRecords`. */
  static class Topic implements Source<String, NumberSequenceSplit, Collection<NumberSequenceSplit>> {
    // Flink wants splits and their serializers. The reader asks for none.
    final NumberSequenceSource splits = new NumberSequenceSource(0, 1);
    final int perSecond;
    final long rows;

    Topic(int perSecond, long rows) {
      this.perSecond = perSecond;
      this.rows = rows;
    }

    public Boundedness getBoundedness() {
      return Boundedness.CONTINUOUS_UNBOUNDED;
    }

    public SourceReader<String, NumberSequenceSplit> createReader(SourceReaderContext context) {
      return new SourceReader<>() {
        final long began = System.currentTimeMillis();
        volatile long next;

        private long pending() {
          return Math.min((System.currentTimeMillis() - began) * perSecond / 1000, rows) - next;
        }

        public void start() {
          context.metricGroup().setPendingRecordsGauge(this::pending);
        }

        public InputStatus pollNext(ReaderOutput<String> output) {
          if (pending() <= 0) return InputStatus.NOTHING_AVAILABLE;
          String row = next + ",k" + next % 47 + ",19.90,2026-01-15," + "x".repeat(200);
          output.collect(row, began + next * 1000 / perSecond);
          context.metricGroup().getIOMetricGroup().getNumRecordsInCounter().inc();
          next++;
          return InputStatus.MORE_AVAILABLE;
        }

        public CompletableFuture<Void> isAvailable() {
          return new CompletableFuture<Void>().completeOnTimeout(null, 200, TimeUnit.MILLISECONDS);
        }

        public List<NumberSequenceSplit> snapshotState(long checkpoint) {
          return List.of();
        }

        public void addSplits(List<NumberSequenceSplit> added) {}

        public void notifyNoMoreSplits() {}

        public void close() {}
      };
    }

    public SplitEnumerator<NumberSequenceSplit, Collection<NumberSequenceSplit>> createEnumerator(
        SplitEnumeratorContext<NumberSequenceSplit> context) {
      return splits.createEnumerator(context);
    }

    public SplitEnumerator<NumberSequenceSplit, Collection<NumberSequenceSplit>> restoreEnumerator(
        SplitEnumeratorContext<NumberSequenceSplit> context, Collection<NumberSequenceSplit> saved) {
      return splits.restoreEnumerator(context, saved);
    }

    public SimpleVersionedSerializer<NumberSequenceSplit> getSplitSerializer() {
      return splits.getSplitSerializer();
    }

    public SimpleVersionedSerializer<Collection<NumberSequenceSplit>> getEnumeratorCheckpointSerializer() {
      return splits.getEnumeratorCheckpointSerializer();
    }
  }

  /** Runs another main class until standard input closes, so that no JVM outlives the demo, however that ends. */
  public static class Launcher {
    public static void main(String[] args) throws Exception {
      Thread watcher = new Thread(() -> {
        try {
          System.in.readAllBytes();
        } catch (IOException closed) {
          // The same as its end.
        }
        Runtime.getRuntime().halt(0);
      }, "launcher");
      watcher.setDaemon(true);
      watcher.start();
      Object rest = Arrays.copyOfRange(args, 1, args.length);
      Class.forName(args[0]).getMethod("main", String[].class).invoke(null, rest);
    }
  }
}
