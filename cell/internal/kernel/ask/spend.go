package ask

// SpentInAll returns what an ask's model calls have cost, with those of the asks that it waited for, or nil.
func (a *Ask) SpentInAll() *Spend {
	return (&Spend{TokensIn: a.TokensIn, TokensOut: a.TokensOut, Nanos: a.Nanos}).plus(a.SpentBeneath)
}

// AddSpent counts what an ask that this one waited for has cost. The caller stores a.
func (a *Ask) AddSpent(child *Ask) { a.SpentBeneath = a.SpentBeneath.plus(child.SpentInAll()) }

func (s *Spend) plus(more *Spend) *Spend {
	sum := &Spend{
		TokensIn: s.GetTokensIn() + more.GetTokensIn(), TokensOut: s.GetTokensOut() + more.GetTokensOut(),
		Nanos: s.GetNanos() + more.GetNanos(),
	}
	if sum.TokensIn+sum.TokensOut == 0 {
		return nil
	}
	return sum
}
