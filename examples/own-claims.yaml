# Three claims of your own about a noise with two wells. Each is checked at every d below.
psi: -z^6 + z^2
d: [100, 1e4]
claims:
  cramer-rao: fisher*variance >= 1
  light-tails: expect(z^4) < 3*variance^2
  pinsker: tv <= sqrt(kl/2)
