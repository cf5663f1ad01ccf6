"""How far `evaluate` and `import` use all cores, with their start-up included."""

from models.formats.files import write_ink
from models.synthetic.writer import Writer
from tests.benchmarks.speed.figures import Figure
from tests.benchmarks.speed.processes import ALL_CORES, command_timings, run


def measure(setting):
    corpus, signers = setting.new_path(), setting.new_path()
    for writer in setting.writers:
        save(writer.genuine, corpus / writer.name)
        save(writer.forgeries, corpus / writer.name / "forgeries")
    count = 10 * len(setting.writers)
    for seed in range(count):
        save(map(Writer(seed).genuine, range(5)), signers / str(seed))
    save(map(Writer(count).genuine, range(5)), (alone := setting.new_path()) / "one")
    report = setting.new_path(".html")
    for what, line in {
        f"`evaluate`, first5 on {len(setting.writers)} writers": (
            ["evaluate", corpus, "--protocol", "first5", "--report", report]
        ),
        f"`import` of {count} signers": ["--data", setting.small_store(), "import", signers],
        "`import` of one signer": ["--data", setting.small_store(), "import", alone],
    }.items():
        timings = command_timings()
        timings.time(lambda line: run(*line, cores=ALL_CORES), line)
        yield timings.figure(f"{what}, on all cores")
        busy = timings.cpu_ms[0] / timings.wall_ms[0]
        yield Figure(f"{what}: cores kept busy", busy, f"of {len(ALL_CORES)}")


def save(inks, folder):
    folder.mkdir(parents=True)
    for number, ink in enumerate(inks):
        write_ink(ink, folder / f"{number}.csv")
