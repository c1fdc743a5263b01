"""Each model against a worked example or an outside implementation."""

import warnings

import numpy as np
import pytest
from pytest import approx
from scipy import sparse, stats
from scipy.special import expit, softmax
from sklearn import naive_bayes
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from textodds import Classifier, ConvergenceWarning, InputError

pytestmark = pytest.mark.kernels

MOVIES = ["just plain boring", "entirely predictable and lacks energy", "no surprises and very few laughs"]
MOVIES += ["very powerful", "the most fun film of the summer"]
PLACES = ["Chinese Beijing Chinese", "Chinese Chinese Shanghai", "Chinese Macao", "Tokyo Japan Chinese"]
IN_CHINA, QUESTION = ["yes", "yes", "yes", "no"], ["Chinese Chinese Chinese Tokyo Japan"]
EXACT = {"calibrate": False, "tolerance": 1e-4, "max_passes": 100_000}


def textbook(model, **options):
    return Classifier(model=model, calibrate=False, **options)


def counts(classes):
    random = np.random.default_rng(classes)
    labels = random.integers(classes, size=150)
    matrix = sparse.csr_matrix(random.poisson(random.gamma(1, 0.4, (classes, 30))[labels]).astype(float))
    return matrix, labels, random.uniform(0.5, 2, 150)


def test_jurafsky_and_martin():
    model = textbook("multinomial-nb").fit(MOVIES, ["neg"] * 3 + ["pos"] * 2)
    assert model.predict_proba(["predictable with no fun"])[0, 0] == approx(0.65054, abs=1e-5)


def test_manning_raghavan_and_schuetze():
    assert textbook("multinomial-nb").fit(PLACES, IN_CHINA).predict_proba(QUESTION)[0, 1] == approx(0.68976, abs=1e-5)
    bernoulli = textbook("bernoulli-nb").fit(PLACES, IN_CHINA)
    assert bernoulli.predict_proba(QUESTION)[0, 1] == approx(0.005184 / (0.005184 + 0.021948), abs=1e-4)


@pytest.mark.parametrize(
    ("prior", "odds"), [("smoothed", 4 / 2), ("uniform", 1), ({"yes": 0.1, "no": 0.9}, 1 / 9), ("empirical", 3)]
)
def test_priors(prior, odds):
    model = textbook("multinomial-nb", prior=prior).fit(PLACES, IN_CHINA)
    assert model.decision_function([""])[0] == approx(np.log(odds), abs=1e-6)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    ("name", "peer"),
    [
        ("multinomial-nb", naive_bayes.MultinomialNB),
        ("bernoulli-nb", naive_bayes.BernoulliNB),
        ("complement-nb", naive_bayes.ComplementNB),
    ],
)
def test_naive_bayes_agrees_with_scikit_learn(name, peer, classes):
    matrix, labels, weights = counts(classes)
    expected = peer(alpha=0.5).fit(matrix, labels, weights).predict_proba(matrix)
    assert textbook(name, alpha=0.5).fit(matrix, labels, weights).predict_proba(matrix) == approx(expected, abs=1e-5)


def test_gaussian_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    labels = random.integers(3, size=90)
    numbers = random.normal(1000 + labels[:, None], 1 + labels[:, None], (90, 4))
    expected = naive_bayes.GaussianNB().fit(numbers, labels).predict_proba(numbers)
    assert textbook("gaussian-nb").fit(numbers, labels).predict_proba(numbers) == approx(expected, abs=1e-5)


def test_the_fully_bayesian_estimate_is_the_dirichlet_multinomial():
    matrix, labels, _ = counts(4)
    rows = matrix.toarray()
    logs = [
        stats.dirichlet_multinomial.logpmf(rows, rows[labels == label].sum(axis=0) + 1, rows.sum(axis=1))
        + np.log(np.mean(labels == label))
        for label in range(4)
    ]
    model = textbook("multinomial-nb", estimate="bayes").fit(matrix, labels)
    assert model.predict_proba(matrix) == approx(softmax(logs, axis=0).T, abs=1e-5)


def test_map_smooths_by_one_less_and_maximum_likelihood_gives_no_nan():
    mode = textbook("multinomial-nb", estimate="map", alpha=2).fit(PLACES, IN_CHINA)
    assert mode.predict_proba(QUESTION)[0, 1] == approx(0.68976, abs=1e-5)
    likeliest = textbook("multinomial-nb", estimate="ml").fit(PLACES, IN_CHINA)
    assert likeliest.predict_proba(["Chinese"])[0, 1] == approx(3 * 5 / 8 / (3 * 5 / 8 + 1 / 3), abs=1e-5)
    assert likeliest.predict_proba(["Tokyo Macao"]).sum() == approx(1)


@pytest.mark.parametrize("classes", [2, 4])
def test_svm_agrees_with_scikit_learn(classes):
    matrix, labels, weights = counts(classes)
    peer = LinearSVC(C=0.1, tol=1e-8, dual=False).fit(matrix, labels, weights)
    model = Classifier(model="svm", C=0.1, **EXACT).fit(matrix, labels, weights)
    assert model.decision_function(matrix) == approx(peer.decision_function(matrix), abs=2e-3)


def logistic_peer(rows, labels, weights, c, penalty="l2"):
    """The bias is a column of ones, so that it has a prior too. scikit-learn 1.10 renamed the options."""
    rows = np.column_stack([rows, np.ones(len(rows))])
    named = (
        {"penalty": penalty} if "penalty" in LogisticRegression().get_params() else {"l1_ratio": int(penalty == "l1")}
    )
    peer = LogisticRegression(
        C=c, solver="saga", fit_intercept=False, tol=1e-7, max_iter=10**5, random_state=0, **named
    )
    with warnings.catch_warnings(action="ignore"):
        return peer.fit(rows, labels, weights).predict_proba(rows)


@pytest.mark.parametrize("penalty", ["l2", "l1"])
def test_logistic_agrees_with_scikit_learn(penalty):
    matrix, labels, weights = counts(2)
    expected = logistic_peer(matrix.toarray(), labels, weights, 0.5, penalty)
    model = Classifier(model="logistic", C=0.5, penalty=penalty, **EXACT).fit(matrix, labels, weights)
    assert model.predict_proba(matrix) == approx(expected, abs=2e-3)


def test_nbsvm_is_an_svm_on_scaled_features_then_interpolated():
    matrix, labels, _ = counts(2)
    present = (matrix > 0).toarray()
    p, q = (1 + present[labels == label].sum(axis=0) for label in (1, 0))
    r = np.log(p / p.sum() / (q / q.sum()))
    peer = LinearSVC(tol=1e-8, dual=False).fit(present * r, labels)
    weights = 0.75 * np.abs(peer.coef_).mean() + 0.25 * peer.coef_[0]
    scores = Classifier(model="nbsvm", C=1, **EXACT).fit(matrix, labels).decision_function(matrix)
    assert scores == approx(present * r @ weights + 0.25 * peer.intercept_, abs=5e-3)


def test_nb_logistic_is_logistic_regression_on_scaled_features():
    matrix, labels, _ = counts(2)
    rows = matrix.toarray()
    p, q = ((1 + rows[labels == label].sum(axis=0)) / (1 + np.sum(labels == label)) for label in (1, 0))
    model = Classifier(model="nb-logistic", **EXACT).fit(matrix, labels)
    assert model.predict_proba(matrix) == approx(logistic_peer(rows * np.log(p / q), labels, None, 4), abs=5e-3)


@pytest.mark.parametrize("name", ["multinomial-nb", "svm", "logistic"])
def test_a_class_weight_is_a_weight_on_its_rows(name):
    matrix, labels, _ = counts(2)
    by_class = textbook(name, class_weight={1: 3}).fit(matrix, labels).decision_function(matrix)
    assert by_class == approx(textbook(name).fit(matrix, labels, 1 + 2 * labels).decision_function(matrix))
    assert by_class != approx(textbook(name).fit(matrix, labels).decision_function(matrix), abs=0.01)


@pytest.mark.parametrize("options", [{"model": "svm"}, {"model": "logistic", "penalty": "l1"}])
def test_a_solver_says_when_it_has_not_converged(options):
    with pytest.warns(ConvergenceWarning, match="1 passes"):
        Classifier(**options, max_passes=1, tolerance=1e-6).fit(*counts(2)[:2])


def test_the_sampler_agrees_with_the_posterior_on_a_grid():
    random = np.random.default_rng(0)
    x = random.normal(size=(60, 1))
    labels = (random.random(60) < expit(1.5 * x[:, 0] - 0.5)).astype(int)
    slope, bias = (axis.ravel() for axis in np.meshgrid(np.linspace(-2, 7, 300), np.linspace(-4, 3, 300)))
    margins = (2 * labels - 1)[:, None] * (x * slope + bias)
    posterior = softmax(-np.logaddexp(0, -margins).sum(axis=0) - (slope**2 + bias**2) / (2 * 4))
    model = textbook("bayesian-logistic", C=4, draws=600).fit(x, labels)
    for draws, exact in ((model.trained.scorer.weights, slope), (model.trained.scorer.bias, bias)):
        mean = posterior @ exact
        assert draws.mean() == approx(mean, abs=0.06)
        assert draws.std() == approx(np.sqrt(posterior @ (exact - mean) ** 2), rel=0.12)
    assert model.predict_proba([[1.0]])[0, 1] == approx(posterior @ expit(slope + bias), abs=0.015)
    order = np.argsort(slope + bias)
    ends = expit(slope + bias)[order][np.searchsorted(np.cumsum(posterior[order]), [0.05, 0.95])]
    assert model.predict_interval([[1.0]])[0, 1] == approx(ends, abs=0.03)
    assert model.trained.head.r_hat < 1.05


def test_naive_bayes_intervals_agree_with_draws_from_the_dirichlet():
    matrix, labels, _ = counts(2)
    random, rows = np.random.default_rng(0), matrix.toarray()
    no, yes = (np.log(random.dirichlet(rows[labels == label].sum(axis=0) + 1, 20_000)) for label in (0, 1))
    spread = ((yes - no) @ rows[0]).std()
    low, high = textbook("multinomial-nb").fit(matrix, labels).predict_interval(matrix[:1], 0.9)[0, 1]
    assert np.log(high / (1 - high) * (1 - low) / low) == approx(2 * 1.645 * spread, rel=0.03)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "svm", "alpha": 1}, "no option alpha"),
        ({"model": "multinomial-nb", "estimate": "ml", "alpha": 1}, "no smoothing"),
        ({"model": "nbsvm", "alpha": float("nan")}, "alpha must be"),
        ({"model": "multinomial-nb", "prior": {"yes": 1}}, "every label"),
        ({"model": "forest"}, "one of auto"),
    ],
)
def test_no_setting_is_silently_ignored(options, message):
    with pytest.raises(InputError, match=message):
        Classifier(**options).fit(PLACES, IN_CHINA)
