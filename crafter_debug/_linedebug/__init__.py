"""Line debugging. `debugger` decides where to stop; `hook` is how it hears of lines and calls."""
