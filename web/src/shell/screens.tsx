import type { Page } from "@tenax/core/pages";
import { type ComponentType, lazy, Suspense } from "react";
import { Redirect, Route, Switch, useLocation } from "wouter";
import { Boundary } from "../parts/boundary";
import { Loading } from "../parts/states";
import StartScreen from "../start/screen";

const TaskScreen = lazy(() => import("../task/screen"));

/** A screen reads the rest of its path itself. */
const SCREENS: Record<Page, ComponentType> = {
  tasks: lazy(() => import("../tasks/screen")),
  schedules: lazy(() => import("../schedules/screen")),
  knowledge: lazy(() => import("../knowledge/screen")),
  servers: lazy(() => import("../servers/screen")),
  evaluations: lazy(() => import("../evaluations/screen")),
  doctor: lazy(() => import("../doctor/screen")),
  model: lazy(() => import("../model/screen")),
};

export function Screens() {
  const [path] = useLocation();
  return (
    <Boundary key={path.startsWith("/tasks/") ? path : path.split("/")[1]}>
      <Suspense fallback={<Loading />}>
        <Switch>
          <Route path="/" component={StartScreen} />
          <Route path="/tasks/:id">{({ id }) => <TaskScreen id={id} />}</Route>
          {Object.entries(SCREENS).map(([page, Screen]) => (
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
