package prometheus

import (
	"math"
	"slices"

	"rocectl/internal/model/history"
)

const (
	// minPoints is the fewest steps that make a level.
	minPoints = 5
	// A fall is at least minFall of the bandwidth before it, and minErrors standard errors.
	minFall   = 0.05
	minErrors = 6
	// A level is noisy if its spread is above minNoise of it, and twice that of the level before.
	minNoise = 0.1
	// A fall is gradual if a falling line explains minTrend of its variance.
	minTrend = 0.8
)

func levelOf(values []float64) history.Level {
	sorted := slices.Sorted(slices.Values(values))
	tenth := len(sorted) / 10
	return history.Level{Low: sorted[tenth], Median: sorted[len(sorted)/2], High: sorted[len(sorted)-1-tenth]}
}

func spread(l history.Level) float64 { return (l.High - l.Low) / l.Median }

func mean(values []float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}

func variance(values []float64) (sum float64) {
	centre := mean(values)
	for _, v := range values {
		sum += (v - centre) * (v - centre)
	}
	return sum / float64(len(values))
}

// readings counts the values that differ from the one before: steps shorter than Inspector's dumps repeat each.
// A level that never moves has no such steps to tell, and each of its values counts.
func readings(values []float64) float64 {
	if n := len(slices.Compact(slices.Clone(values))); n > 1 {
		return float64(n)
	}
	return float64(len(values))
}

// isFall reports whether during is lower than before by more than their noise explains.
func isFall(before, during []float64) bool {
	if min(len(before), len(during)) < minPoints {
		return false
	}
	high := mean(before)
	fall, low := high-mean(during), 0
	for _, v := range during {
		if v < (1-minFall)*high {
			low++
		}
	}
	// Had nothing changed, the later readings would be as noisy as the earlier ones.
	noise := variance(before)
	if readings(before) < 4*minPoints { // too few to know their own noise
		noise = max(noise, variance(during))
	}
	standardError := math.Sqrt(noise * (1/readings(before) + 1/readings(during)))
	return low >= minPoints && fall >= minFall*high && fall >= minErrors*standardError
}

// findFall returns the stretch that stands lowest against the rest, if it is a fall from what came before it, and else 0, 0.
func findFall(values []float64) (start, end int) {
	n := len(values)
	sums := make([]float64, n+1)
	for i, v := range values {
		sums[i+1] = sums[i] + v
	}
	best := 0.0
	for i := minPoints; i <= n-minPoints; i++ {
		for j := i + minPoints; j <= n; j++ {
			if j < n && j > n-minPoints { // a few good readings are no recovery
				continue
			}
			inside, outside := float64(j-i), float64(n-j+i)
			gap := (sums[n]-sums[j]+sums[i])/outside - (sums[j]-sums[i])/inside
			if score := gap * math.Sqrt(inside*outside); score > best {
				best, start, end = score, i, j
			}
		}
	}
	if end == 0 {
		return 0, 0
	}
	// The best split of a noisy or gradual fall lies inside it: widen it over the readings that were already low.
	usual := levelOf(values[:start])
	floor := usual.Median - max(minFall*usual.Median, 4*(usual.High-usual.Median))
	for start > minPoints && values[start-1] < floor {
		start--
	}
	for end < n && values[end] < floor {
		end++
	}
	if n-end < minPoints || isFall(values[:start], values[end:]) {
		end = n
	}
	if !isFall(values[:start], values[start:end]) {
		return 0, 0
	}
	return start, end
}

func shapeOf(before, during []float64) history.Shape {
	if spread(levelOf(during)) <= max(minNoise, 2*spread(levelOf(before))) {
		return history.Step
	}
	n, centre, covariance := float64(len(during)), mean(during), 0.0
	for i, v := range during {
		covariance += (float64(i) - (n-1)/2) * (v - centre) / n
	}
	if indexVariance := (n*n - 1) / 12; covariance < 0 && covariance*covariance >= minTrend*indexVariance*variance(during) {
		return history.Gradual
	}
	return history.Noisy
}
