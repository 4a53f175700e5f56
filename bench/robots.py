"""abut beside MuJoCo's mj_collision on other people's robots: time, memory, set-up and agreement.

It fails if abut gives a status, or a depth that support functions show to be wrong. Python always
uses the fastest CPU back end. To time any other, --save the scenes and run `./run bench replay`.
"""

import argparse
import sys
from pathlib import Path

import harness
import mujoco
import numpy as np
from real_robots import agreement, catalogue, costs, recording, report, rollouts

import abut


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive integer")
    return int(text)


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./run bench robots", description=__doc__)
    parser.add_argument(
        "models",
        nargs="*",
        default=list(catalogue.SOURCES),
        help=f"MJCF files, or any of {', '.join(catalogue.SOURCES)}; all of those by default",
    )
    for name, default, meaning in (
        ("--envs", 1024, "environments"),
        ("--threads", 1, "abut's threads; MuJoCo always has one"),
        ("--rounds", 7, "how often each step is timed"),
        ("--checked", 400, "the most differences of each model to check by support functions"),
        ("--saved-envs", 128, "the most environments that --save keeps"),
    ):
        parser.add_argument(name, type=positive, default=default, help=f"{meaning} ({default})")
    parser.add_argument(
        "--save",
        nargs="?",
        type=Path,
        const=harness.ROOT / "build-recordings",
        metavar="FOLDER",
        help="also write recordings for `./run bench replay` and `./run gpu` (build-recordings)",
    )
    parser.add_argument(
        "--cache",
        type=Path,
        default=harness.ROOT / "build-models",
        metavar="FOLDER",
        help="where the models and their rollouts are kept (build-models)",
    )
    return parser.parse_args()


def run_model(robot: catalogue.Robot, options: argparse.Namespace) -> report.Result:
    print(f"Running {robot.name}", file=sys.stderr)
    model = robot.model
    qpos = rollouts.record_once(model, options.envs, options.cache)
    stepper, set_up = costs.set_up(model, qpos, options.threads)
    abut_seconds, mujoco_seconds = costs.seconds_per_world(stepper, model, qpos, options.rounds)
    compared = agreement.compare(stepper, model, qpos)
    hull_errors = stepper.scene.hull_errors
    causes = agreement.find_causes(compared.differences, model, qpos, hull_errors, options.checked)
    memory = costs.memory(stepper, set_up, model, qpos)
    if options.save:
        path = options.save / f"{robot.name}{recording.SUFFIX}"
        saved = qpos[:, : options.saved_envs]
        recording.save(path, model, saved, stepper.scene.max_contacts, set_up.room.get("max_pairs"))
        print(f"Wrote {path}, {path.stat().st_size / 1e6:.1f} MB", file=sys.stderr)
    return report.Result(
        name=robot.name,
        in_mean=robot.in_mean,
        geoms=model.ngeom,
        colliding_geoms=int(catalogue.can_collide(model).sum()),
        abut_seconds=abut_seconds,
        mujoco_seconds=mujoco_seconds,
        set_up=set_up,
        mujoco_compile_seconds=robot.compile_seconds,
        memory=memory,
        agreement=compared,
        causes=causes,
    )


def main() -> int:
    options = read_options()
    # MuJoCo would otherwise leave a log file in the working directory.
    mujoco.set_mju_user_warning(lambda text: print(f"MuJoCo: {text}", file=sys.stderr))
    # The process's first scene pays for imports and threads, which are no model's cost.
    abut.Scene([abut.Polytope.from_vertices(np.eye(4, 3))]).collide(np.zeros((1, 3), np.float32))
    results = []
    for name in options.models:
        try:
            results.append(run_model(catalogue.load(name, options.cache), options))
        except catalogue.ModelError as error:
            sys.exit(f"error: {name}: {error}")
        except (rollouts.RolloutError, ValueError) as error:  # the second is abut's refusal
            print(f"error: {name} is left out: {error}", file=sys.stderr)
    if results:
        print(
            f"abut {abut.__version__} in float32, warm, with threads={options.threads}, and MuJoCo "
            f"{mujoco.__version__} on one thread: {rollouts.TIMED_STEPS} steps of "
            f"{options.envs:,} environments. abut's memory is by mallinfo2, from scenes of that "
            "many environments and of twice as many. MuJoCo's is by its own counts, and only its "
            "arena is for collision alone.\n"
        )
        report.print_results(results)
    wrong = any(result.agreement.statuses or result.wrong_depths for result in results)
    return int(wrong or len(results) < len(options.models))


if __name__ == "__main__":
    sys.exit(main())
