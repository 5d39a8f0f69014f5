package soak

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	libraryv1 "windlass.dev/apis/library/v1"
	libraryv2 "windlass.dev/apis/library/v2"
	"windlass.dev/e2e/harness"
)

func libraryRounds(k *killer) func(string) {
	lendings := watch(k, &libraryv1.LoanList{}, func(loan *libraryv1.Loan) map[string]string {
		if loan.Status.LentAt == nil {
			return nil
		}
		return map[string]string{loan.Name: loan.Status.LentAt.String()}
	})
	return func(name string) {
		book, greeting, loan := &libraryv2.Book{}, &libraryv1.Greeting{}, func(number int) string { return fmt.Sprint(name, "-loan-", number) }
		declare := func(copies int, message string) {
			k.declare(book, name, "title: Bleak House, authors: [Dickens], copies: %d", copies)
			k.declare(greeting, name, "message: %s", message)
		}
		k.enter(creating)
		declare(2, "Hello")
		for number := range 5 {
			k.declare(&libraryv1.Loan{}, loan(number), "book: %s, borrower: Reader %d", name, number)
		}
		expectHolders(k, name, 3, loan(0), loan(1))
		k.WaitReady(greeting, name)

		k.enter(changing)
		declare(3, "Goodbye")
		k.Delete(&libraryv1.Loan{}, loan(0))
		expectHolders(k, name, 1, loan(1), loan(2), loan(3))
		var message corev1.ConfigMap
		k.WaitReady(greeting, name)
		k.Get(&message, greeting.ConfigMapName())
		k.expect("the message", message.Data[libraryv1.MessageKey], "Goodbye")
		k.expect("greetings", greeting.Status.Count, 2)
		k.expectCounts(lendings, map[string]int{loan(0): 1, loan(1): 1, loan(2): 1, loan(4): 0})

		k.enter(abandoning)
		k.declare(greeting, name+"-brief", "message: Hello")
		k.Delete(&libraryv1.Loan{}, loan(1))
		k.whileDown(func() {
			k.Delete(greeting, name+"-brief")
			k.Delete(&libraryv1.Loan{}, loan(4))
		})
		expectHolders(k, name, 0, loan(2), loan(3))

		k.enter(deleting)
		k.Delete(greeting, name)
		k.Delete(&libraryv1.Loan{}, loan(2))
		k.Delete(&libraryv1.Loan{}, loan(3))
		expectHolders(k, name, 0)
		k.Delete(book, name)
	}
}

// expectHolders waits until a Book counts each of the Loans once, and no other.
func expectHolders(k *killer, name string, waiting int32, loans ...string) {
	k.Helper()
	k.Eventually(fmt.Sprint("the holders ", loans), harness.Patience, func() error {
		var book libraryv2.Book
		k.WaitReady(&book, name)
		var holders []string
		for _, holder := range book.Status.LentTo {
			holders = append(holders, holder.Name)
		}
		if !slices.Equal(holders, loans) || *book.Status.Waiting != waiting || int(*book.Spec.Copies-*book.Status.Available) != len(loans) {
			return fmt.Errorf("it is lent to %v, with %d available and %d waiting", holders, *book.Status.Available, *book.Status.Waiting)
		}
		return nil
	})
	for _, loan := range loans {
		k.WaitReady(&libraryv1.Loan{}, loan)
	}
}
