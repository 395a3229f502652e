// A pixel's streak is half of the way that it goes while the shutter is open, in pixels. It reaches that far each way.

const LONGEST_STREAK = 0.15;  // as a share of the picture's height
const STILL = 0.25;  // pixels
