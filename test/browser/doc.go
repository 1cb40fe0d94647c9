// Package browser opens every HTML report in headless Chromium. Its tests have the build tag lab.
package browser
