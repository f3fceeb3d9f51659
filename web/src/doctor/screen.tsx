import { Button, Group, Loader, Stack, Text, Title } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { type Checkup, FINDING_LEVELS, type Finding } from "@tenax/core/findings";
import { Lock, Stethoscope } from "lucide-react";
import { api } from "../base/api";
import { useFormats } from "../base/format";
import { POLL_MS, useCommand, useIsAdmin } from "../base/queries";
import { useWords } from "../base/words";
import { Advice, LevelIcon } from "../parts/finding";
import { Page } from "../parts/page";
import { Rows } from "../parts/rows";
import { Empty, Loaded } from "../parts/states";
import { doctorWords } from "./words";

const RUNNING_POLL_MS = 500;

export default function DoctorScreen() {
  const t = useWords(doctorWords);
  const isAdmin = useIsAdmin();
  const checkup = useQuery({
    queryKey: ["checkup"],
    queryFn: () => api.settings.getCheckup(),
    enabled: isAdmin,
    refetchInterval: ({ state }) => (state.data?.isRunning ? RUNNING_POLL_MS : POLL_MS),
  });
  const start = useCommand(() => api.settings.startCheckup(), { refreshes: ["checkup"] });
  const hasRun = checkup.data?.startedAt !== undefined;
  const button = (
    <Button disabled={checkup.data?.isRunning} loading={start.isPending} onClick={() => start.mutate()}>
      {hasRun ? t.runAgain : t.run}
    </Button>
  );
  return (
    <Page title={t.title} description={t.description} actions={hasRun && button} width={860}>
      {isAdmin ? (
        <Loaded query={checkup}>
          {(data) =>
            hasRun ? (
              <Results {...data} />
            ) : (
              <Empty icon={Stethoscope} title={t.notRun} action={button}>
                {t.whatItDoes}
              </Empty>
            )
          }
        </Loaded>
      ) : (
        <Empty icon={Lock} title={t.forAdmins}>
          <Advice text={t.askAdmin} />
        </Empty>
      )}
    </Page>
  );
}

function Results({ isRunning, startedAt = "", findings }: Checkup) {
  const t = useWords(doctorWords);
  const formats = useFormats();
  const at = (level: Finding["level"]) => findings.filter((each) => each.level === level);
  const [problems, warnings] = [at("problem").length, at("warning").length];
  const counts = [problems > 0 && t.problems(problems), warnings > 0 && t.warnings(warnings)].filter(Boolean);
  return (
    <>
      <Group role="status" gap="xs">
        {isRunning && <Loader size={16} color="gray" />}
        <Text fw={600}>{isRunning ? t.checking : counts.join(" · ") || t.allWell}</Text>
        {!isRunning && (
          <Text size="sm" c="dimmed">
            {t.checked(formats.date(startedAt))}
          </Text>
        )}
      </Group>
      {FINDING_LEVELS.filter((level) => at(level).length > 0).map((level) => (
        <Stack key={level} gap={6}>
          <Title order={2} fz="sm" fw={500} c="dimmed">
            {t.groups[level]}
          </Title>
          <Rows label={t.groups[level]}>
            {at(level).map((finding) => (
              <FindingRow key={finding.subject + finding.text} {...finding} />
            ))}
          </Rows>
        </Stack>
      ))}
    </>
  );
}

function FindingRow({ subject, level, text }: Finding) {
  const t = useWords(doctorWords);
  const [kind = "", ...name] = subject.split(" ");
  return (
    <Group component="li" gap="sm" wrap="nowrap" align="flex-start">
      <LevelIcon level={level} />
      <Group gap="2px 12px" align="flex-start" flex={1} miw={0}>
        <Text size="sm" fw={500} w={{ base: "100%", sm: 160 }}>
          {[t.subjects[kind] ?? kind, ...name].join(" ")}
        </Text>
        <Text size="sm" c={level === "ok" ? "dimmed" : undefined} flex="1 1 14rem" miw={0}>
          <Advice text={text} />
        </Text>
      </Group>
    </Group>
  );
}
