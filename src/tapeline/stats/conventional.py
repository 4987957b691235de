"""The errors that most papers print, from statsmodels. They are too small with few or unequal clusters."""

from collections.abc import Sequence

import numpy as np

from tapeline.stats.arrays import Floats, Ints
from tapeline.stats.regression import Estimates


def conventional(x: Floats, y: Floats, clusters: Sequence[Ints] = ()) -> Estimates:
    """Coefficients of shape (columns of x, columns of y), as `regression.regress` gives them. `x` has full rank.

    With no clustering the errors are White's (HC1). With one or two they are CR1, as in Stata and Petersen (2009), on
    one degree of freedom fewer than there are clusters.
    """
    from statsmodels.regression.linear_model import OLS
    from statsmodels.stats.sandwich_covariance import cov_cluster, cov_cluster_2groups

    df = min([len(x) - x.shape[1], *(len(np.unique(cluster)) - 1 for cluster in clusters)])
    fits = [OLS(column, x).fit() for column in y.T]
    value = np.column_stack([fit.params for fit in fits])
    variance = np.full(value.shape, np.nan)
    for column, fit in enumerate(fits if df > 0 else ()):
        if len(clusters) == 2:
            covariance = cov_cluster_2groups(fit, *clusters)[0]
        else:
            covariance = cov_cluster(fit, clusters[0]) if clusters else fit.cov_HC1
        variance[:, column] = covariance.diagonal()
    return Estimates(value, np.sqrt(np.where(variance > 0, variance, np.nan)), np.full(value.shape, float(df)))
