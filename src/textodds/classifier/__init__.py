"""The facade. `inputs` become features and a model by a `recipe`, in `training`; `estimator` is what users hold."""
