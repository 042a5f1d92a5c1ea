"""`eigenpanel demo`: the main job on simulated data, where the answer is known."""

import click

from eigenpanel.cli import options


@click.command(epilog=options.example("demo -o demo.html"))
@options.output
def demo(as_json: bool) -> None:
    """Recover the known factors of a simulated market."""
    from eigenpanel.cli.destinations import check_destinations
    from eigenpanel.cli.output import present
    from eigenpanel.cli.terminal import print_tables
    from eigenpanel.data.notes import noted
    from eigenpanel.data.simulate import simulated_market
    from eigenpanel.models.pca import PCA
    from eigenpanel.models.pcr import PCR
    from eigenpanel.report.tables.text import TextTable

    check_destinations()
    click.get_current_context().meta["about"] = "A simulated market"
    returns, factors = simulated_market()
    count = factors.shape[1]
    about = f"simulated daily returns of {returns.shape[1]} stocks, driven by {count} known factors"
    noted(returns, f"These are {about}.")
    if not as_json:
        print_tables(["A simulated market"], [])
    present(PCA("auto").fit(returns), returns, None, as_json)
    if as_json:
        return
    path = PCR(count + 2, scale=False).fit(returns, factors).r2_path_[1:]
    header = ["True factor", *(f"k = {k + 1}" for k in range(len(path)))]
    rows = [[name, *(f"{r2:.1%}" for r2 in path[:, j])] for j, name in enumerate(factors)]
    print_tables(
        [], [TextTable("R-squared of each true factor on the first k components", header, rows)]
    )
