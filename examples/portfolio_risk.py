"""Fit a risk model, take a portfolio apart, hedge it, and hand the model to an optimiser.

Run: python examples/portfolio_risk.py [PRICES]

Without a file of prices it uses a simulated market. The last step needs skfolio.
"""

import sys

from skfolio.moments import BaseCovariance
from skfolio.optimization import MeanRisk
from skfolio.prior import EmpiricalPrior
from sklearn.covariance import LedoitWolf

import eigenpanel as ep
from eigenpanel.data.simulate import simulated_market

if sys.argv[1:]:
    history = ep.prepare(ep.read_table(sys.argv[1]), "returns")
else:
    print("The returns are simulated.")
    history = simulated_market()[0]
returns = history[-252:].dropna(axis=1)

# 1. Fit to the last year.
model = ep.FactorRiskModel().fit(returns)
print(*model.findings(), sep="\n")

# 2. Five stocks against an equally weighted benchmark. Assets that are left out have no weight.
assets = returns.columns
weights, benchmark = dict.fromkeys(assets[:5], 0.2), dict.fromkeys(assets, 1 / len(assets))
print("", *model.attribution(weights).findings(), sep="\n")
print(model.attribution(weights, benchmark).by_factor().round(4))

# 3. Hedge with three other stocks, and see what a fall in the first factor would cost.
trades = model.hedge(weights, assets[-3:], neutral="PC1")
hedged = trades.to_dict() | weights
print("\nHedge:", trades.round(3).to_dict())
for name, held in ("Unhedged", weights), ("Hedged", hedged):
    loss = model.shock({"PC1": -3}, weights=held).sum()
    print(f"{name}: risk {model.risk(held):.2%} a day, {loss:z.2%} if PC1 falls 3 deviations")

# 4. Would the model have been right? Compare it with shrinkage, out of sample.
for estimator in ep.FactorRiskModel(), LedoitWolf():
    print("", *ep.backtest_risk(history, estimator).findings()[:2], sep="\n")


# 5. skfolio wants its own base class, which is all that this wrapper adds.
class FactorCovariance(BaseCovariance):
    def fit(self, X, y=None):
        self.covariance_ = ep.FactorRiskModel().fit(X).covariance_
        return self


prior = EmpiricalPrior(covariance_estimator=FactorCovariance())
free = MeanRisk(prior_estimator=prior, min_weights=None, max_weights=None).fit(returns).weights_
assert abs(model.risk(free) / model.min_variance_risk_ - 1) < 1e-5
print("\nWithout limits, skfolio finds the model's own minimum-variance portfolio.")
limited = MeanRisk(prior_estimator=prior, max_weights=0.1).fit(returns).weights_
print(f"Long only, at most 10% each: {model.risk(limited):.2%} a day, not {model.risk(free):.2%}.")
