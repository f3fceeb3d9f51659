import type { Page } from "@tenax/core/pages";
import { type ComponentType, lazy, Suspense } from "react";
import { Redirect, Route, Switch, useLocation } from "wouter";
import { useRights } from "../base/queries";
import { Boundary } from "../parts/boundary";
import { Loading } from "../parts/states";
import StartScreen from "../start/screen";

const loadTaskScreen = () => import("../task/screen");
const TaskScreen = lazy(loadTaskScreen);

/** A screen reads the rest of its path itself. */
const LOADERS: Record<Page, () => Promise<{ default: ComponentType }>> = {
  tasks: () => import("../tasks/screen"),
  schedules: () => import("../schedules/screen"),
  knowledge: () => import("../knowledge/screen"),
  servers: () => import("../servers/screen"),
  evaluations: () => import("../evaluations/screen"),
  doctor: () => import("../doctor/screen"),
  model: () => import("../model/screen"),
  tokens: () => import("../tokens/screen"),
};
const SCREENS = Object.entries(LOADERS).map(([page, load]) => [page, lazy(load)] as const);

const PRELOAD_AFTER_MS = 2000;
// Once the first screen is up. The others then open during a break too, or after an upgrade has replaced their files.
setTimeout(
  () => void Promise.allSettled([loadTaskScreen, ...Object.values(LOADERS)].map((load) => load())),
  PRELOAD_AFTER_MS,
);

export function Screens() {
  const [path] = useLocation();
  const { change } = useRights();
  return (
    <Boundary key={path.startsWith("/tasks/") ? path : path.split("/")[1]}>
      <Suspense fallback={<Loading />}>
        <Switch>
          <Route path="/">{change ? <StartScreen /> : <Redirect to="/tasks" replace />}</Route>
          <Route path="/tasks/:id">{({ id }) => <TaskScreen id={id} />}</Route>
          {SCREENS.map(([page, Screen]) => (
            <Route key={page} path={`/${page}/*?`}>
              <Screen />
            </Route>
          ))}
          <Redirect to="/" replace />
        </Switch>
      </Suspense>
    </Boundary>
  );
}
