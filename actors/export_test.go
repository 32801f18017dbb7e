package actors

func init() { noticeAfter = pulseEvery }
